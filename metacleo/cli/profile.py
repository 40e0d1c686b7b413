"""`metacleo profile`."""

from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import click

from metacleo.cli.estimator_options import estimator_options
from metacleo.cli.output.terminal import (
    progress_display,
    show,
    show_json,
    show_kinds,
    show_notices,
    show_table,
)
from metacleo.cli.parameters import data_argument, json_option, reading_options, target_option

if TYPE_CHECKING:
    from metacleo.jobs.profile import TableProfile


@click.command()
@data_argument
@target_option
@click.option("--exact", is_flag=True, help="Compute complexity instead of predicting it.")
@estimator_options("task")
@json_option
@reading_options
def profile(
    data: str | list[str],
    target: str | None,
    exact: bool,
    task: Any,
    as_json: bool,
    read_options: dict[str, Any],
) -> None:
    """Describe a table and say what makes it hard."""
    from metacleo.jobs import profile as job

    with progress_display() as progress:
        result = job.profile(
            data,
            target,
            exact=exact,
            task=task or "auto",
            read_options=read_options,
            progress=progress,
        )
    if as_json:
        show_json(result.as_json())
        return
    label = f"{result.classes:,} classes" if result.classes else "an amount to predict"
    show(f"{result.rows:,} rows, {len(result.kinds):,} columns, {label}")
    show_kinds(result.kinds)
    _show_meta_features(result.meta_features)
    _show_complexity(result)
    show()
    show_notices(result.warnings)
    show("What makes it hard", "bold")
    for sentence in result.hardness.causes.values() or [result.hardness.summary]:
        show(f" {sentence}")


def _show_meta_features(features: dict[str, float]) -> None:
    cells = [(name, _number(value)) for name, value in features.items()]
    half = (len(cells) + 1) // 2
    sides = zip_longest(cells[:half], cells[half:], fillvalue=("", ""))
    show_table("Meta-features", ("name", "value") * 2, [left + right for left, right in sides])


def _number(value: float) -> str:
    if value != value:
        return "undefined"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"


def _show_complexity(result: TableProfile) -> None:
    rows = [(one.name, one.value, one.percentile, one.meaning) for one in result.hardness.readings]
    title = (
        f"Complexity, {'exact' if result.exact else 'predicted'} "
        f"(higher is harder; percentiles among {result.compared_with:,} past tasks)"
    )
    show_table(title, ("measure", "value", "percentile", "meaning"), rows)
