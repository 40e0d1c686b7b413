"""A model of one linear member, as coefficients of the user's own columns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from metacleo.checks.task import Task
from metacleo.columns.five_rows import MIN_ROWS, medians, sorted_summary
from metacleo.columns.table import Table
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.graph.operations import NUMPY
from metacleo.learners.array_models import Linear
from metacleo.learners.ridge import Ridge
from metacleo.learners.views.cache import Matrices
from metacleo.report.feature_names import level_names, number_names
from metacleo.targets.amounts import Amounts

_SAMPLE_ROWS = 20_000
_MOST_LEVELS = 100


def coefficients(
    task: Task, given: pd.DataFrame, ensemble: FittedEnsemble, positive: int | None
) -> list[tuple[str, float]]:
    """The score of a typical row, then each term's coefficient, sorted by standardised size."""
    member = ensemble.only_model
    if not (member and member.view == "standard" and member.seen.all()):
        return []
    if not isinstance(model := member.handle.load(), Linear | Ridge):
        return []
    terms, steps, varied = _varied_rows(task, given)
    if isinstance(task.target, Amounts):
        scores = {"": task.target.scale.decode(ensemble.forward(NUMPY, varied))[:, 0]}
    else:
        assert isinstance(model, Linear)
        raw = Matrices(varied, member.encoders)[member.view] @ model.weights + model.intercepts
        if raw.ndim == 1:
            scores = {"": -raw if positive == 0 else raw}
        else:
            scores = {f"{name}: ": one for name, one in zip(task.target.names, raw.T, strict=True)}
    return [
        (prefix + terms[place], float((score[place] - score[0] * bool(place)) / steps[place]))
        for prefix, score in scores.items()
        for place in [0, *1 + np.argsort(-np.abs(score[1:] - score[0]), kind="stable")]
        if not place or score[place] != score[0]
    ]


def _varied_rows(task: Task, given: pd.DataFrame) -> tuple[list[str], list[float], Table]:
    """A typical row, and copies of it with one feature changed by a step."""
    sample = task.table.numbers[:_SAMPLE_ROWS]
    middles = medians(sorted_summary(sample, MIN_ROWS))
    typical = np.r_[middles, np.zeros(len(task.table.levels))]
    changes = [("A typical row", 1.0, 0, typical[0])]
    for place, name in enumerate(number_names(task)):
        known, middle = sample[~np.isnan(sample[:, place]), place], middles[place]
        if len(known) and (step := known.std()):
            changes.append((f"{name}, per unit over {middle:.6g}", step, place, middle + step))
        if len(sample) - len(known) >= MIN_ROWS:
            changes.append((f"{name} is blank", 1.0, place, np.nan))
    for place, name in enumerate(task.table.code_sources, len(middles)):
        levels = level_names(task, given, name)
        for code in list(levels)[:_MOST_LEVELS]:
            term = f"{name} is “{levels[code]}” in place of “{levels.get(0, '(rare)')}”"
            changes.append((term, 1.0, place, code))
    terms, steps, places, values = map(list, zip(*changes, strict=True))
    features = np.tile(typical, (len(terms), 1))
    features[np.arange(len(terms)), places] = values
    numbers, codes = np.split(features, [len(middles)], axis=1)
    varied = replace(task.table, numbers=numbers, codes=codes.astype(np.int32), texts={})
    return terms, steps, varied
