"""The charts of how good a model's predictions are."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from metacleo.columns.five_rows import MIN_ROWS, sorted_summary
from metacleo.report.drawing import BLUE, GREY, GUIDE, ORANGE, chart, inline_svg
from metacleo.targets.metrics import Outcome, ranked_totals
from metacleo.targets.strata import quantile_groups

_RARE = 0.2  # below this share, a ROC curve hides how many alarms are false
_MOST_CURVES = 30
_BINS = 10
_MOST_GROUPS = 20
_ROWS_OF_A_GROUP = 20
_BARS = 30
_WHOLE_RANGE = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02)}


@dataclass(frozen=True)
class Curve:
    name: str
    svg: Markup
    classes: int  # how many have a line


def ranking_curve(outcome: Outcome, positive: int | None, strays: Collection[int]) -> Curve | None:
    """Of the positive class, or of the largest classes. None if the rows hold only one class."""
    shares = np.bincount(outcome.y, outcome.weights, outcome.probabilities.shape[1])
    shares = shares / shares.sum()
    wanted = np.argsort(-shares, kind="stable").tolist() if positive is None else [positive]
    drawn = [c for c in wanted if 0 < shares[c] < 1 and (c == positive or c not in strays)]
    if not (drawn := drawn[:_MOST_CURVES]):
        return None
    rare = positive is not None and shares[positive] < _RARE
    name = "Precision and recall" if rare else "ROC curve"
    labels = ("Cases found", "Flags that are right") if rare else ("False alarms", "Cases found")
    with chart(*labels) as axes:
        axes.plot([0, 1], [shares[positive]] * 2 if rare else [0, 1], **GUIDE)
        for code in drawn:
            inside = outcome.y == code
            _, hits, alarms = ranked_totals(outcome.probabilities[:, code], inside, outcome.weights)
            across, up = _position(hits, alarms, hits[-1], alarms[-1], rare)
            width, alpha = (2, 1.0) if len(drawn) == 1 else (1, 0.5)
            axes.plot(
                np.r_[0, across], np.r_[up[0] if rare else 0, up], BLUE, lw=width, alpha=alpha
            )
            if (flagged := outcome.weights * (outcome.predicted == code)).any():
                point = _position(flagged @ inside, flagged @ ~inside, hits[-1], alarms[-1], rare)
                axes.plot(*point, "o", color=ORANGE, ms=8 if len(drawn) == 1 else 4, zorder=3)
        axes.set(**_WHOLE_RANGE)
        return Curve(name, inline_svg(axes, name), len(drawn))


def _position(
    hits: np.ndarray, alarms: np.ndarray, cases: float, others: float, rare: bool
) -> tuple[np.ndarray, np.ndarray]:
    return (hits / cases, hits / (hits + alarms)) if rare else (alarms / others, hits / cases)


def calibration(outcome: Outcome, positive: int | None) -> Markup:
    """How often the positive class, or the likeliest one, came true at each stated probability."""
    about = outcome.probabilities.argmax(axis=1) if positive is None else positive
    stated = outcome.probabilities[np.arange(len(outcome.y)), about]
    bins = np.unique(np.minimum(stated * _BINS, _BINS - 1).astype(int), return_inverse=True)[1]
    mass, rows = np.bincount(bins, outcome.weights), np.bincount(bins)
    expected = np.bincount(bins, outcome.weights * stated) / mass
    observed = np.bincount(bins, outcome.weights * (outcome.y == about)) / mass
    centre = (observed * rows + 2) / (rows + 4)  # Agresti and Coull's 95% interval
    margin = 2 * np.sqrt(centre * (1 - centre) / (rows + 4))
    with chart("Probability given", "How often it came true") as axes:
        axes.plot([0, 1], [0, 1], **GUIDE)
        low, high = np.clip([centre - margin, centre + margin], 0, 1)
        axes.vlines(expected, low, high, color=BLUE, alpha=0.3, linewidth=2)
        axes.scatter(expected, observed, 12 + 70 * np.sqrt(rows / rows.max()), color=BLUE, zorder=3)
        axes.set(**_WHOLE_RANGE)
        return inline_svg(axes, "Calibration")


def predicted_against_actual(predicted: np.ndarray, actual: np.ndarray) -> Markup:
    """For groups of similar predictions, the actual mean and where 8 of 10 actual amounts lie."""
    groups = quantile_groups(predicted, _ROWS_OF_A_GROUP, _MOST_GROUPS)
    expected, observed = (
        np.array([one[rows].mean() for rows in groups]) for one in (predicted, actual)
    )
    low, high = np.transpose([np.quantile(_smoothed(actual[rows]), [0.1, 0.9]) for rows in groups])
    with chart("Predicted", "Actual", shares="") as axes:
        axes.plot(expected[[0, -1]], expected[[0, -1]], **GUIDE)
        axes.vlines(expected, low, high, color=BLUE, alpha=0.3, linewidth=3)
        axes.scatter(expected, observed, 24, color=BLUE, zorder=3)
        return inline_svg(axes, "Predicted against actual")


def residuals(predicted: np.ndarray, actual: np.ndarray) -> Markup:
    errors = np.nan_to_num(_smoothed(predicted - actual))
    ends = np.quantile(errors, [0.01, 0.99])
    bars = int(np.clip(len(errors) // _ROWS_OF_A_GROUP, 5, _BARS))
    counts, edges = np.histogram(errors.clip(*ends), bars)
    with chart("Predicted less actual", "Share of the rows", shares="y") as axes:
        axes.stairs(counts / len(errors), edges, fill=True, color=BLUE, alpha=0.75)
        axes.axvline(0, color=GREY, linewidth=1)
        return inline_svg(axes, "Residuals")


def _smoothed(values: np.ndarray) -> np.ndarray:
    return sorted_summary(values[:, None], MIN_ROWS)[:, 0]
