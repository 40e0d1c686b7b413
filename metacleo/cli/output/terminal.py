"""All that commands print. Whatever passes through here stays text: no markup, no escapes."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real
from typing import TYPE_CHECKING, Any

import click

from metacleo.errors import Notice
from metacleo.options import Progress

if TYPE_CHECKING:
    from rich.console import Console

_NAMES_SHOWN = 8
_PIPED_WIDTH = 400  # a pipe has no width, so its tables need not wrap
# While a bar is drawn, only its console can print without tearing it.
_under_bar: ContextVar[Console | None] = ContextVar("under_bar", default=None)


def plain(text: object) -> str:
    """`text` with its control characters spelled out, so that none can act on the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def show(line: str = "", style: str | None = None, *, stderr: bool = False) -> None:
    """One line, never wrapped, so that a command in it can be copied."""
    _console(stderr).print(plain(line), style=style, soft_wrap=True)


def show_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A titled table; floats get four decimals, and None or NaN an empty cell."""
    from rich.table import Table

    rows = list(rows)
    table = Table(box=None, header_style="dim")
    for position, name in enumerate(header):
        numeric = any(isinstance(row[position], Real) and _cell(row[position]) for row in rows)
        table.add_column(plain(name), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    show()
    show(title, "bold")
    _console().print(table)


def show_kinds(kinds: dict[str, str]) -> None:
    by_kind = defaultdict(list)
    for name, kind in kinds.items():
        by_kind[kind].append(name)
    rows = [
        [kind, len(names), ", ".join(names[:_NAMES_SHOWN]) + ", ..." * (len(names) > _NAMES_SHOWN)]
        for kind, names in by_kind.items()
    ]
    show_table("Columns", ["kind", "count", "names"], rows)


def show_notices(notices: Iterable[Notice], *, stderr: bool = False) -> None:
    for notice in notices:
        show(f"! {notice['message']}", "yellow", stderr=stderr)


def show_json(content: Any) -> None:
    click.echo(json.dumps(content, indent=2, allow_nan=False))


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A `Progress` on stderr: a bar in a terminal, a line per milestone elsewhere."""
    from rich import progress as bars

    console = _console(stderr=True)
    if not console.is_terminal:
        yield _milestones()
        return
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        step = bar.add_task("Starting", total=None)

        def update(stage: str, done: int, total: int) -> None:
            bar.tasks[0].total = total or None  # `update` cannot make it unknown again
            bar.update(step, description=plain(stage), completed=done)

        token = _under_bar.set(console)
        try:
            yield update
        finally:
            _under_bar.reset(token)


def _milestones() -> Progress:
    shown = set()

    def update(stage: str, done: int, total: int) -> None:
        milestone = (stage, 10 * done // total if total >= 50 else 0)
        if milestone not in shown:
            shown.add(milestone)
            show(f"{stage}: {done} of {total}" if milestone[1] else f"{stage}...", stderr=True)

    return update


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    return f"{value:.4f}" if isinstance(value, float) else plain(value)


def _console(stderr: bool = False) -> Console:
    from rich.console import Console  # imported late to keep `--help` quick

    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
        return console
    return _under_bar.get() or console
