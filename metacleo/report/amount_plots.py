"""The charts of predicted amounts. Each mark sums up many rows, so none shows a row's label."""

import numpy as np
from markupsafe import Markup

from metacleo.columns.five_rows import MIN_ROWS, sorted_summary
from metacleo.report.drawing import BLUE, GREY, GUIDE, chart, inline_svg

_MOST_GROUPS = 20
_ROWS_OF_A_GROUP = 20
_BARS = 30


def predicted_against_actual(predicted: np.ndarray, actual: np.ndarray) -> Markup:
    """For groups of like predictions, the actual mean and where 8 of 10 actual amounts lie."""
    count = int(np.clip(len(actual) // _ROWS_OF_A_GROUP, 1, _MOST_GROUPS))
    groups = np.array_split(np.argsort(predicted, kind="stable"), count)
    said, seen = (np.array([one[rows].mean() for rows in groups]) for one in (predicted, actual))
    low, high = np.transpose([np.quantile(_smoothed(actual[rows]), [0.1, 0.9]) for rows in groups])
    with chart("Predicted", "Actual", shares="") as axes:
        axes.plot(said[[0, -1]], said[[0, -1]], **GUIDE)
        axes.vlines(said, low, high, color=BLUE, alpha=0.3, linewidth=3)
        axes.scatter(said, seen, 24, color=BLUE, zorder=3)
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
