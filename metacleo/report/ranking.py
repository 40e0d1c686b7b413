"""The candidates, in the order of the figure that they were compared by."""

from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from metacleo.report.drawing import GREY, ORANGE, chart, inline_svg
from metacleo.report.verdict import metric_name
from metacleo.targets.kinds import AnyScorer


@dataclass(frozen=True)
class Ranking:
    by: str  # the name of the figure
    rows: list[dict[str, Any]]  # the leaderboard's, the best first, each with its `figure`
    svg: Markup | None  # unless there is no diversity to show


def ranking(leaderboard: list[dict[str, Any]], scorer: AnyScorer, by_score: bool) -> Ranking:
    """The winner need not come first: another candidate must beat it by more than chance."""
    key, sign = ("score", -scorer.sign) if by_score else (scorer.squared_error, 1)
    name = metric_name(scorer.name if by_score else key)
    rows = [row | {"figure": row[key]} for row in leaderboard]
    rows.sort(key=lambda row: sign * row["figure"])
    has_ensembles = len(rows) > 1 and any(row["fitted_members"] > 1 for row in rows)
    up = "Score" if by_score else name.capitalize()
    return Ranking(name, rows, _chart(rows, up, is_loss=sign > 0) if has_ensembles else None)


def _chart(rows: list[dict[str, Any]], up: str, is_loss: bool) -> Markup:
    diversity = "disagreement" if "disagreement" in rows[0] else "ambiguity"
    with chart(f"Diversity: {diversity} of the members", up, shares="") as axes:
        for place, row in enumerate(rows):
            point, colour = (row[diversity], row["figure"]), ORANGE if row["winner"] else GREY
            layer = 3 + len(rows) * (1 + row["winner"]) - place
            axes.plot(*point, "o", color=colour, ms=14, markeredgecolor="white", zorder=layer)
            label = axes.annotate(str(place + 1), point, ha="center", va="center_baseline")
            label.set(color="white", size=8, weight="bold", zorder=layer + 0.5)
        axes.margins(0.12)
        axes.yaxis.set_inverted(is_loss)
        return inline_svg(axes, "The candidates' error and diversity")
