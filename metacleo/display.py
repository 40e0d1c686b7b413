"""What an estimator shows in a terminal or a notebook: its progress, and then a summary."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from time import monotonic

from metacleo.ensembles.winners.winner import Winner
from metacleo.options import Progress
from metacleo.targets.metrics import guess_of, shown

_WIDTH = 60
_NO_MATH = "tex2jax_ignore mathjax_ignore"  # or a notebook reads dollar signs as formulas
_WARNINGS_SHOWN = 10


@contextmanager
def printed_progress() -> Iterator[Progress]:
    """A line for each stage. Terminals and Jupyter both redraw it after a carriage return."""
    start, current = monotonic(), None

    def update(stage: str, done: int, total: int) -> None:
        nonlocal current
        count = f": {done} of {total}" if total else f": {done}" * bool(done)
        opening = "\r" if stage == current else "\n" * bool(current)
        sys.stdout.write(opening + f"{monotonic() - start:6.1f} s  {stage}{count}".ljust(_WIDTH))
        sys.stdout.flush()
        current = stage

    try:
        yield update
        update("Done", 0, 0)
    finally:
        sys.stdout.write("\n")


def _summary_lines(winner: Winner) -> list[tuple[str, str]]:
    score, summary = winner.score, winner.summary
    learners = Counter(member["learner"] for member in summary.recipe["members"])
    low, high = score.interval
    lines = [
        ("Expected", f"{score.metric} {shown(score)} (95% interval {shown(low)} to {shown(high)})"),
        ("Baseline", f"{shown(score.baseline)}, by {guess_of(score.metric, summary.task)}"),
        ("Members", ", ".join(name if n == 1 else f"{n} x {name}" for name, n in learners.items())),
        ("Decision", summary.decision_rule),
        *(("Warning", told["message"]) for told in summary.warnings[:_WARNINGS_SHOWN]),
    ]
    more = len(summary.warnings) - _WARNINGS_SHOWN
    return lines + [("Warning", f"And {more:,} more in warnings_.")] * (more > 0)


def summary_bundle(title: str, winner: Winner) -> dict[str, str]:
    """By MIME type, as IPython asks for it."""
    lines, left = _summary_lines(winner), 'style="text-align: left"'
    rows = "".join(
        f"<tr><th {left}>{name}</th><td {left}>{escape(text)}</td></tr>" for name, text in lines
    )
    page = f"<code>{escape(title)}</code><table>{rows}</table>"
    return {
        "text/plain": "\n".join([title, *(f"  {name:9} {text}" for name, text in lines)]),
        "text/html": f'<div class="{_NO_MATH}">{page}</div>',
    }
