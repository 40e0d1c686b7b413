"""How far each predicted amount may be off: a model of the out-of-fold residuals' size."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from metacleo.columns.table import Table
from metacleo.graph.operations import NUMPY, Array, Operations
from metacleo.learners.member import Member
from metacleo.learners.views.cache import Matrices
from metacleo.runtime.conformal import USUAL_COVERAGE, Conformal
from metacleo.targets.amount_decision import knots_of
from metacleo.targets.amounts import Amounts
from metacleo.targets.kinds import AnyCalibration
from metacleo.targets.metrics import Outcome
from metacleo.targets.scale import Scale
from metacleo.targets.strata import quantile_groups
from metacleo.training.deadline import Deadline
from metacleo.training.fitted_member import FittedMember
from metacleo.training.splitting import Splitter
from metacleo.training.validation import FitLimits, Validation

_MEMBER = Member(
    learner="lightgbm",
    view="encoded",
    params={"learning_rate": 0.12, "num_leaves": 8, "min_data_in_leaf": 25, "lambda_l2": 10.0},
)
_MOST_CELLS = 300_000
_ROWS = (2_000, 12_000)
_LEAST_SIZE = 0.03  # of the mean size
_MOST_GROUPS, _ROWS_PER_GROUP = 6, 150
_SHARES_BELOW = np.linspace(0.05, 0.95, 7)  # of the rows that an interval misses
_COVERAGES = 1 - np.geomspace(1, 1e-4, 200)
_METHOD: Literal["inverted_cdf"] = "inverted_cdf"  # the one that takes weights


@dataclass(frozen=True)
class Reach:
    """How far below and above a prediction its label lies, up to one factor for all rows."""

    models: list[FittedMember]  # of the square root of a residual's size, to damp outliers
    calibration: AnyCalibration
    scale: Scale
    # The factors below and above, as functions of the prediction: residuals are often skewed.
    sides: list[tuple[np.ndarray, np.ndarray]]

    def forward(self, xp: Operations, table: Table, answers: Array) -> Array:
        table = _with_answers(xp, table, answers)
        roots = [model.forward(Matrices(table, model.encoders, xp)) for model in self.models]
        mean = self.calibration.forward(xp, sum(roots[1:], roots[0]) / len(roots))
        return _sizes(xp, self.scale, mean) * self.factors(xp, answers)

    def factors(self, xp: Operations, answers: Array) -> Array:
        return xp.interpolate(xp.hstack([answers, answers]), self.sides)


@dataclass(frozen=True)
class Intervals:
    reach: Reach
    conformal: Conformal

    @classmethod
    def fit(cls, validation: Validation, outcome: Outcome, places: np.ndarray) -> Self:
        """From the winner's out-of-fold `outcome`, whose rows are at `places` in the task."""
        task, target = validation.task, validation.task.target
        assert isinstance(target, Amounts)
        errors = target.scale.decode(outcome.y) - outcome.predicted
        roots = np.sqrt(np.abs(errors))
        scale = Scale.of(roots, outcome.weights)
        task = task.take(places)
        table = _with_answers(NUMPY, task.table, outcome.probabilities)
        of_sizes = replace(task, table=table, y=scale.encode(roots), times=None, directions={})
        # With a time column, whole periods are held out.
        splits = Splitter.of(task, validation.splitter.seed).blocks()
        everything = np.arange(len(places))
        inner = Validation(
            of_sizes, 0, validation.executor, Deadline(), splits or [(everything, everything)]
        )
        inner.add({_MEMBER: FitLimits(int(np.clip(_MOST_CELLS // table.width, *_ROWS)))})
        inner.raise_failures()
        fitted, outcome = inner.members[_MEMBER], outcome.take(inner.rows)
        sizes = _sizes(NUMPY, scale, fitted.probabilities)[:, 0]
        room = np.full(len(sizes), np.inf) if target.is_signed else outcome.predicted / sizes
        scaled = _ScaledErrors(errors[inner.rows] / sizes, sizes, room, outcome.weights)
        sides = _sides(scaled, outcome.probabilities[:, 0])
        reach = Reach(fitted.folds, fitted.calibration, scale, sides)
        below, above = reach.factors(NUMPY, outcome.probabilities).T
        scores = np.maximum(-scaled.errors / below, scaled.errors / above)
        periods = inner.splitter.take(inner.rows).periods(4) if task.times is not None else None
        return cls(reach, _conformal(scores, outcome.weights, periods, target.is_signed))


@dataclass(frozen=True)
class _ScaledErrors:
    errors: np.ndarray  # in units of `sizes`
    sizes: np.ndarray
    room: np.ndarray  # from the prediction down to 0, in the same units
    weights: np.ndarray

    def shortest(self, rows: np.ndarray | slice) -> np.ndarray:
        """The factors below and above that give the usual coverage in the least mean width."""
        levels = _SHARES_BELOW * (1 - USUAL_COVERAGE) + np.array([[0], [USUAL_COVERAGE]])
        ends = np.quantile(self.errors[rows], levels, weights=self.weights[rows], method=_METHOD)
        below, above = np.maximum(ends * [[-1], [1]], 0.05)
        widths = (np.minimum(below[:, None], self.room[rows]) + above[:, None]) @ self.sizes[rows]
        # On few rows an asymmetric interval can be shorter by chance.
        penalty = 1 + np.square(_SHARES_BELOW - 0.5) * 10 / len(self.sizes[rows]) ** 0.5
        return np.array([below, above])[:, np.argmin(widths * penalty)]


def _sides(scaled: _ScaledErrors, predicted: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    overall, means, factors = scaled.shortest(slice(None)), [], []
    for rows in quantile_groups(predicted, _ROWS_PER_GROUP, _MOST_GROUPS):
        weight = len(rows) / (len(rows) + _ROWS_PER_GROUP)
        means.append(float(predicted[rows].mean()))
        factors.append(weight * scaled.shortest(rows) + (1 - weight) * overall)
    return [knots_of(means, side.tolist()) for side in np.transpose(factors)]


def _conformal(
    scores: np.ndarray, weights: np.ndarray, periods: np.ndarray | None, is_signed: bool
) -> Conformal:
    """A new row is one more among the scored ones, so their quantile is taken a little higher."""
    most = len(scores) / (len(scores) + 1)
    coverages = np.unique(np.r_[_COVERAGES, USUAL_COVERAGE].clip(0, most))

    def factors(rows: np.ndarray | slice) -> np.ndarray:
        return np.quantile(scores[rows], coverages / most, weights=weights[rows], method=_METHOD)

    found = factors(slice(None))
    if periods is not None:  # the next period may be as hard as the harder ones so far
        found = np.maximum(found, np.max([factors(periods == p) for p in np.unique(periods)], 0))
    return Conformal(coverages.tolist(), found.tolist(), None if is_signed else 0.0)


def _sizes(xp: Operations, scale: Scale, roots: Array) -> Array:
    least = _LEAST_SIZE * scale.centre**2 + 1e-150
    return xp.square(xp.maximum(scale.decode(roots, xp), 0.0)) + least


def _with_answers(xp: Operations, table: Table, answers: Array) -> Table:
    numbers = xp.hstack([answers.astype(np.float64), table.numbers])
    return replace(table, numbers=numbers, number_sources=("", *table.number_sources))
