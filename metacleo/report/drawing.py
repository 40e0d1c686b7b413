"""One look for every chart, and its way into the page."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE, ORANGE, GREY = "#2563a8", "#d9730d", "#8a94a1"

_WIDTH, _HEIGHT = 324, 252  # points
_STYLE = {
    "svg.fonttype": "none",  # text stays text, in the page's own font
    "svg.hashsalt": "metacleo",
    "font.size": 9.5,
    "text.color": "#56606d",
    "axes.labelcolor": "#56606d",
    "axes.edgecolor": "#c9cfd7",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#edf0f3",
    "xtick.color": "#56606d",
    "ytick.color": "#56606d",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
}


@contextmanager
def shares_chart(across: str, up: str) -> Iterator[Axes]:
    """Axes that both show shares. Users' text goes around a chart, in HTML, and never into it."""
    with style.context(["default", _STYLE]):
        figure = Figure(figsize=(_WIDTH / 72, _HEIGHT / 72))
        axes = figure.add_axes((0.18, 0.15, 0.78, 0.82), xlabel=across, ylabel=up)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(_percent)
        axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
        yield axes


def _percent(share: float, place: float) -> str:
    percent = round(100 * share, 6) + 0.0
    return f"{percent:g}%" if 0 <= percent <= 100 else ""


def inline_svg(axes: Axes, description: str) -> Markup:
    """To be called inside `shares_chart`, whose style also governs saving."""
    stream = StringIO()
    axes.get_figure(root=True).savefig(stream, format="svg")  # type: ignore[union-attr]
    # Dropped: the XML prologue, and ids of groups, which would repeat from chart to chart.
    drawing = re.sub(r'<g id="[^"]*"', "<g", stream.getvalue().partition("</metadata>")[2])
    opening = Markup('<svg viewBox="0 0 {} {}" role="img" aria-label="{}">')
    return opening.format(_WIDTH, _HEIGHT, description) + Markup(drawing)
