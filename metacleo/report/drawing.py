"""One look for every chart, and its way into the page."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from threading import Lock
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLUE, ORANGE, GREY = "#2563a8", "#d9730d", "#8a94a1"
GUIDE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1}

_drawing = Lock()  # matplotlib's style is that of the whole process
_WIDTH, _HEIGHT = 324, 252  # points
_SIZES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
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
def chart(across: str, up: str, shares: str = "xy", height: int = _HEIGHT) -> Iterator[Axes]:
    """The axes named in `shares` show percent. Users' text goes around a chart, never into it."""
    from matplotlib import style  # imported late, so that a result shows before its report
    from matplotlib.figure import Figure

    with _drawing, style.context(["default", _STYLE]):
        figure = Figure(figsize=(_WIDTH / 72, height / 72))
        bottom = (38 if across else 20) / height
        axes = figure.add_axes((0.18, bottom, 0.77, 0.97 - bottom), xlabel=across, ylabel=up)
        for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
            axis.set_major_formatter(_percent if name in shares else _number)
        axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
        yield axes


def _number(value: float, place: float) -> str:
    size, letter = next(((s, name) for s, name in _SIZES if abs(value) >= max(s, 1e4)), (1, ""))
    return f"{round(value / size, 12) + 0.0:.5g}{letter}"


def _percent(share: float, place: float) -> str:
    percent = round(100 * share, 6) + 0.0
    return f"{percent:g}%" if 0 <= percent <= 100 else ""


def inline_svg(axes: Axes, description: str) -> Markup:
    """To be called inside `chart`, whose style also governs saving."""
    stream = StringIO()
    figure = axes.get_figure(root=True)
    assert figure
    figure.savefig(stream, format="svg")
    # Dropped: the XML prologue, and ids of groups, which would repeat from chart to chart.
    drawing = re.sub(r'<g id="[^"]*"', "<g", stream.getvalue().partition("</metadata>")[2])
    opening = Markup('<svg viewBox="0 0 {} {}" role="img" aria-label="{}">')
    return opening.format(_WIDTH, round(72 * figure.get_figheight()), description) + Markup(drawing)
