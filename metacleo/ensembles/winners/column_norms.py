"""How often each column was blank or unseen in validation, and how much predictions use it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Self

import numpy as np
import pandas as pd

from metacleo.autologging import without_autologging
from metacleo.checks.task import Task
from metacleo.columns.table import MISSING, Table
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.graph.operations import NUMPY
from metacleo.runtime.unseen_values import ColumnNorm, UnseenValues
from metacleo.targets.strata import strata_of
from metacleo.training.folds import Fold

_MOST_GROUPS = 32
_ROWS = (32, 128)
_CELLS = 20_000
_ROWS_TO_RANK = 500
_BINS = 5


@dataclass(frozen=True)
class ColumnSurvey:
    """What is taken from the rows during the fit. `norms` runs when the predictor is built."""

    shares: dict[str, ColumnNorm]  # of blank or unseen values, with no importances yet
    # Each column is sampled separately, so these are not rows that a model may have memorised.
    mixed: Table
    groups: list[list[str]]  # of columns that are measured together

    @classmethod
    def of(cls, task: Task, folds: Sequence[Fold]) -> Self | None:
        """None if too few rows validate for a share of them to be stored."""
        if sum(len(fold.held_rows) for fold in folds) < task.min_rows:
            return None
        table, rng = task.table, np.random.default_rng(0)
        # Rare classes get as many rows as the others, or their columns would seem unused.
        strata = strata_of(task.y, 4)
        chances = 1 / np.bincount(strata)[strata]
        rows = rng.choice(len(task), _ROWS_TO_RANK, p=chances / chances.sum())
        sample, sources = table.take(rows), table.sources
        if len(sources) > _MOST_GROUPS:
            sources = _by_relation(sample, strata[rows])
        groups = [[name] for name in sources[: _MOST_GROUPS - 1]] + [sources[_MOST_GROUPS - 1 :]]
        count = 2 * int(np.clip(_CELLS // table.width, *_ROWS))
        drawn = dict(zip(sources, rng.integers(len(rows), size=(len(sources), count)), strict=True))

        def mixed(features: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
            places = np.array([drawn[name] for name in names], int).reshape(len(names), count)
            return np.take_along_axis(features, places.T, axis=0)

        numbers = mixed(sample.numbers, table.number_sources)
        codes = mixed(sample.codes, table.code_sources)
        groups = [group for group in groups if group]
        texts = {name: column.take(drawn[name]).compact() for name, column in sample.texts.items()}
        table = replace(table, numbers=numbers, codes=codes, texts=texts)
        return cls(_shares(task, folds), table, groups)

    def norms(self, ensemble: FittedEnsemble) -> dict[str, ColumnNorm]:
        """Importance is Sobol's total index, by Jansen's estimator."""
        count, table = len(self.mixed) // 2, self.mixed

        def varied(features: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
            first, second = features[:count], features[count:]
            masks = ([name in group for name in names] for group in map(set, self.groups))
            return np.vstack([features, *(np.where(mask, second, first) for mask in masks)])

        numbers = varied(table.numbers, table.number_sources)
        codes = varied(table.codes, table.code_sources)
        texts = {
            name: replace(column, rows=varied(column.rows[:, None], (name,))[:, 0])
            for name, column in table.texts.items()
        }
        with without_autologging():
            answers = ensemble.forward(
                NUMPY, replace(table, numbers=numbers, codes=codes, texts=texts)
            )
        variance = max(float(answers[: 2 * count].var(axis=0).sum()), 1e-9)
        first, _, *others = np.split(answers, len(self.groups) + 2)
        norms: dict[str, ColumnNorm] = {}
        for group, other in zip(self.groups, others, strict=True):
            index = float(((other - first) ** 2).sum()) / (2 * count * variance * len(group))
            norms |= {
                name: self.shares[name]._replace(importance=round(index, 6)) for name in group
            }
        return norms


def _shares(task: Task, folds: Sequence[Fold]) -> dict[str, ColumnNorm]:
    table, values = task.table, UnseenValues(task.schema.parser, {})
    held = np.concatenate([fold.held_rows for fold in folds])
    weights = task.weights[held] / task.weights[held].sum()
    last_numbers = {name: place for place, name in enumerate(table.number_sources)}
    shares = {}
    for name in table.sources:
        if name in values.categories:
            place, rare, blank = values.categories[name]
            codes = table.codes[:, place]
            unseen = [~np.isin(codes[fold.held_rows], codes[fold.training_rows]) for fold in folds]
            unknown = np.concatenate(unseen) | np.isin(codes[held], (MISSING, rare, blank))
            new = unknown & ~np.isin(codes[held], (MISSING, blank))
        else:
            unknown = values.are_gaps(name, table.numbers[held, last_numbers[name]])
            new = np.zeros_like(unknown)
        # A weight may be the user's own, or count the copies of a row.
        share = round(max(unknown.mean(), weights[unknown].sum()).item(), 2)
        shares[name] = ColumnNorm(share, 0.0, unseen=ceil(100 * new.mean()) / 100)
    return shares


def _by_relation(table: Table, y: np.ndarray) -> list[str]:
    """The columns, sorted by how much of the label their best feature's bins explain."""
    ranks = pd.DataFrame(table.numbers).rank(pct=True).fillna(-1).to_numpy()
    bins = np.hstack([np.ceil(ranks * _BINS).clip(0), (table.codes + 1).clip(0, _BINS)])
    classes = y[:, None] == np.unique(y)
    centred = classes - classes.mean(axis=0)
    explained = sum(
        ((centred.T @ (inside := bins == value)) ** 2).sum(axis=0) / inside.sum(axis=0).clip(1)
        for value in range(_BINS + 1)
    )
    sources = table.feature_sources
    return list(dict.fromkeys(sources[i] for i in np.argsort(-explained, kind="stable")))
