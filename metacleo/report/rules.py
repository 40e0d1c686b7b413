"""A model of one tree, as a rule for each leaf."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from metacleo.checks.task import Task
from metacleo.columns.table import Table
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.graph.operations import NUMPY
from metacleo.learners.tree_models import Forest
from metacleo.learners.views.cache import Matrices
from metacleo.report.feature_names import level_names, number_names
from metacleo.training.fitted_member import FittedMember

_SAMPLE_ROWS = 50_000
_MOST_LEAVES = 128

# Of one feature, each split on the path to a leaf: its threshold, whether the path goes left, and
# whether a gap goes the same way.
Splits = list[tuple[float, bool, bool]]


@dataclass(frozen=True)
class Rule:
    conditions: list[str]
    share: float  # of the rows
    prediction: float


def rules(
    task: Task,
    given: pd.DataFrame,
    ensemble: FittedEnsemble,
    predict: Callable[[Table], np.ndarray],
) -> list[Rule]:
    """The highest prediction first."""
    member = ensemble.only_model
    model = member.handle.load() if member and member.view == "ordinal" else None
    if not (member and isinstance(model, Forest) and hasattr(model.native, "tree_")):
        return []
    if (tree := model.native.tree_).n_leaves > _MOST_LEAVES:
        return []
    sample = task.table.take(slice(None, None, 1 + len(task) // _SAMPLE_ROWS))
    reached = model.native.apply(Matrices(sample, member.encoders)[member.view])
    leaves, firsts, sizes = np.unique(reached, return_index=True, return_counts=True)
    paths, wording = dict(_paths(tree, 0, {})), _Wording(task, given, member)
    found = [
        Rule(
            [wording.of(*one) for one in paths[leaf].items()], size / len(sample), float(prediction)
        )
        for leaf, size, prediction in zip(leaves, sizes, predict(sample.take(firsts)), strict=True)
    ]
    return sorted(found, key=lambda rule: -rule.prediction)


def _paths(
    tree: Any, node: int, path: dict[int, Splits]
) -> Iterator[tuple[int, dict[int, Splits]]]:
    if tree.children_left[node] < 0:
        yield node, path
        return
    feature, gaps_go_left = tree.feature[node], bool(tree.missing_go_to_left[node])
    for child, is_left in ((tree.children_left[node], True), (tree.children_right[node], False)):
        split = tree.threshold[node], is_left, gaps_go_left == is_left
        yield from _paths(tree, child, path | {feature: [*path.get(feature, []), split]})


class _Wording:
    """The view `ordinal` has the screened numbers less their medians, and then the codes."""

    def __init__(self, task: Task, given: pd.DataFrame, member: FittedMember) -> None:
        self._given = given
        self._task, self._screen, table = task, member.encoders.screen, task.table
        self._medians = vars(member.encoders.by_name["centred"])["medians"]
        self._numbers = np.arange(table.numbers.shape[1])[self._screen.numbers]
        self._codes = np.arange(table.codes.shape[1])[self._screen.codes]

    def of(self, feature: int, splits: Splits) -> str:
        if feature >= len(self._numbers):
            return self._of_category(feature - len(self._numbers), splits)
        place, median = self._numbers[feature], self._medians[feature]
        name = number_names(self._task)[place]
        low = max((at for at, is_left, _ in splits if not is_left), default=-np.inf) + median
        high = min((at for at, is_left, _ in splits if is_left), default=np.inf) + median
        if low == np.inf:  # a split of the gaps from all values
            return f"{name} is blank"
        sides = {"over": low, "at most": high}
        bounds = [f"{side} {bound:.7g}" for side, bound in sides.items() if np.isfinite(bound)]
        has_gaps = bool(np.isnan(self._task.table.numbers[:, place]).any())
        blank = ", or blank" * (has_gaps and all(gaps for _, _, gaps in splits))
        return f"{name} is {' and '.join(bounds) or 'not blank'}{blank}"

    def _of_category(self, column: int, splits: Splits) -> str:
        table, place = self._task.table, self._codes[column]
        levels = level_names(self._task, self._given, table.code_sources[place])
        varied = table.take(np.zeros(len(levels), int))
        varied.codes[:, place] = list(levels)
        seen = self._screen.apply(NUMPY, varied).codes[:, column]
        passes = np.all([(seen <= at) == is_left for at, is_left, _ in splits], axis=0)
        names = [f"“{name}”" for name in compress(levels.values(), passes)]
        return f"{table.code_sources[place]} is {' or '.join(names) or '(rare)'}"
