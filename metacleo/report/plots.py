"""The charts of a classifier."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from metacleo.report.drawing import BLUE, GUIDE, ORANGE, chart, inline_svg
from metacleo.targets.metrics import Outcome, ranked_totals

_RARE = 0.2  # below this share, a ROC curve hides how many alarms are false
_MOST_CURVES = 30
_BINS = 10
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
    said = np.bincount(bins, outcome.weights * stated) / mass
    seen = np.bincount(bins, outcome.weights * (outcome.y == about)) / mass
    centre = (seen * rows + 2) / (rows + 4)  # Agresti and Coull's 95% interval
    reach = 2 * np.sqrt(centre * (1 - centre) / (rows + 4))
    with chart("Probability given", "How often it came true") as axes:
        axes.plot([0, 1], [0, 1], **GUIDE)
        low, high = np.clip([centre - reach, centre + reach], 0, 1)
        axes.vlines(said, low, high, color=BLUE, alpha=0.3, linewidth=2)
        axes.scatter(said, seen, 12 + 70 * np.sqrt(rows / rows.max()), color=BLUE, zorder=3)
        axes.set(**_WHOLE_RANGE)
        return inline_svg(axes, "Calibration")
