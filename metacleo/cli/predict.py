"""`metacleo predict`."""

import sys
from functools import partial
from typing import Any

import click

from metacleo.cli import parameters
from metacleo.cli.output.terminal import plain, progress_display, show, show_notices


@click.command()
@click.argument("model_uri")
@parameters.data_argument
@click.option(
    "--output",
    metavar="FILE",
    help="A file, s3://BUCKET/KEY or a database's URL#TABLE.  [default: stdout]",
)
@click.option(
    "--if-exists",
    type=click.Choice(["replace", "append"]),
    help="What to do if the output table exists.  [default: stop]",
)
@click.option(
    "--keep", multiple=True, metavar="COL", help="Copy a column, such as an id. Repeatable."
)
@click.option("--top", type=click.IntRange(1), metavar="N", help="Only the N highest-scoring rows.")
@click.option(
    "--reasons",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Add each row's N strongest reasons.",
)
@click.option(
    "--allow-unseen",
    is_flag=True,
    help="Go on even if most values of an important column are unseen or missing.",
)
@parameters.reading_options
def predict(
    model_uri: str,
    data: str | list[str],
    output: str | None,
    if_exists: str | None,
    keep: tuple[str, ...],
    top: int | None,
    reasons: int,
    allow_unseen: bool,
    read_options: dict[str, Any],
) -> None:
    """Write a model's predictions for a table.

    The output has a prediction column, then each class's probability or a 90% interval.
    """
    from metacleo.jobs import predict as job
    from metacleo.sources.locations import described
    from metacleo.sources.writing import write_text

    with progress_display() as progress:
        result = job.predict_in_parts(
            model_uri,
            data,
            output=output,
            if_exists=if_exists,
            keep=keep,
            top=top,
            reasons=reasons,
            read_options=read_options,
            allow_unseen=allow_unseen,
            progress=progress,
            on_version=lambda uri: show(f"{model_uri} is {uri}", stderr=True),
            on_notices=partial(show_notices, stderr=True),
        )
    if output:
        show(f"Wrote {result.rows:,} predictions to {described(output)}.", stderr=True)
        return
    parts = map(_for_terminal, result.parts) if sys.stdout.isatty() else result.parts
    write_text(parts, sys.stdout.buffer)


def _for_terminal(part: Any) -> Any:
    shown = part.map(lambda cell: plain(cell) if isinstance(cell, str) else cell)
    return shown.rename(columns=plain)
