"""The probe: a quick forest, with which the checks measure how much a way of splitting matters."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from metacleo.columns.table import Table
from metacleo.targets.scores import are_amounts

_MOST_COLUMNS = 200
_TREES = 16
_MOST_CLASSES = 8
_CELLS = 200_000
_ROWS = (2_000, 10_000)
_SHARED_ERROR = 0.08  # of the residuals' variance, from which groups matter
_STANDARD_ERRORS = 3.5


def probe_rows(table: Table) -> int:
    """The most rows that a probe should be given."""
    return int(np.clip(_CELLS // min(table.width, _MOST_COLUMNS), *_ROWS))


def _targets(y: np.ndarray) -> np.ndarray:
    if are_amounts(y):  # by rank, so that a few huge values decide nothing
        return np.searchsorted(np.sort(y), y)[:, None] / len(y)
    sizes = np.bincount(y)
    return (
        y[:, None] == np.argsort(-sizes, kind="stable")[: 1 if len(sizes) == 2 else _MOST_CLASSES]
    )


@dataclass(frozen=True)
class Probe:
    features: np.ndarray
    places: np.ndarray  # of its features among the table's
    truth: np.ndarray  # a column for each of the largest classes, or one for two or for amounts

    @classmethod
    def of(cls, table: Table, y: np.ndarray, needed: Collection[int] = ()) -> Self:
        spread = np.linspace(0, table.width - 1, min(table.width, _MOST_COLUMNS)).astype(int)
        places, numbers = np.union1d(spread, np.array(list(needed), int)), table.numbers.shape[1]
        chosen = table.numbers[:, places[places < numbers]].clip(-1e30, 1e30)
        # Centred, so that single precision still tells close instants apart.
        chosen -= np.nan_to_num(np.fmax.reduce(chosen[:10]))
        lowest, highest = np.nan_to_num([np.fmin.reduce(chosen), np.fmax.reduce(chosen)])
        chosen = np.where(np.isnan(chosen), lowest - (highest - lowest) / 4, chosen)
        features = np.hstack([chosen, table.codes[:, places[places >= numbers] - numbers]])
        return cls(features.astype(np.float32), places, _targets(y).astype(np.float32))

    def residuals(
        self, known: np.ndarray, held: np.ndarray, without: Collection[int] = ()
    ) -> np.ndarray:
        """Of the `held` rows, from a forest of the `known` ones that lacks some features."""
        from sklearn import config_context
        from sklearn.tree import ExtraTreeRegressor

        X, truth = self.features[:, ~np.isin(self.places, list(without))], self.truth[known]
        if not X.shape[1]:
            return truth.mean(axis=0) - self.truth[held]
        tried = min(12, (X.shape[1] + 1) // 2)
        tree = ExtraTreeRegressor(
            max_features=tried, min_samples_leaf=4, random_state=np.random.RandomState(0)
        )
        training, asked, total = np.asfortranarray(X[known]), np.ascontiguousarray(X[held]), 0.0
        # On a small table, scikit-learn's input checks would take longer than the trees.
        with config_context(skip_parameter_validation=True):
            for _ in range(_TREES):
                total += tree.fit(training, truth, check_input=False).predict(asked, False)
        return np.reshape(total, (len(held), -1)) / _TREES - self.truth[held]


@dataclass(frozen=True)
class Gain:
    """How much smaller some residuals are than others of the same rows."""

    share: float  # of the larger mean square
    standard_errors: float

    @classmethod
    def of(cls, better: np.ndarray, worse: np.ndarray) -> Self:
        before, after = np.square(worse).sum(axis=1), np.square(better).sum(axis=1)
        gains = before - after
        noise = gains.std() / np.sqrt(len(gains))
        return cls(gains.mean() / (before.mean() + 1e-9), gains.mean() / (noise + 1e-9))

    def exceeds(self, share: float, standard_errors: float) -> bool:
        return self.share > share and self.standard_errors > standard_errors


def errors_are_shared(
    table: Table,
    y: np.ndarray,
    rows: np.ndarray,
    groups: np.ndarray,
    left_out: Collection[str] = (),
) -> bool:
    """Whether the `rows` of a group have correlated errors when a probe has seen none of them.

    A shuffled validation would count that shared part as skill.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    shuffled = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
    kept = np.argsort(shuffled, kind="stable")[: probe_rows(table) // 2]
    rows, groups = rows[kept], shuffled[kept]
    if not (sample := table.take(rows).without(left_out)).width:
        return True
    probe, halves = Probe.of(sample, y[rows]), groups % 2 == 0
    if halves.all():
        return False
    residuals = np.empty(probe.truth.shape)
    for held in (halves, ~halves):
        residuals[held] = probe.residuals(np.flatnonzero(~held), np.flatnonzero(held))
    residuals -= residuals.mean(axis=0)
    others = np.bincount(groups)[groups] - 1
    sums = np.column_stack([np.bincount(groups, column) for column in residuals.T])
    shared = (residuals * (sums[groups] - residuals)).sum(axis=1) / others.clip(1)
    # Under chance, the products within a group are unrelated, but each is counted twice.
    variance = np.square(residuals).sum(axis=1).mean()
    noise = variance * np.sqrt(2 * np.sum(1 / others[others > 0])) + 1e-9
    is_large = shared.mean() > _SHARED_ERROR * max(variance, 0.1 * probe.truth.var(axis=0).sum())
    return bool(is_large and shared.sum() > _STANDARD_ERRORS * noise)
