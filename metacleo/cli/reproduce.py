"""`metacleo reproduce`."""

from typing import Any

import click

from metacleo.cli import parameters
from metacleo.cli.estimator_options import chosen_options, estimator_options
from metacleo.cli.output.terminal import progress_display, show, show_json


@click.command()
@click.argument("model_uri")
@parameters.data_argument
@estimator_options("n_jobs", "scheduler", "text_model")
@parameters.json_option
@parameters.reading_options
def reproduce(
    model_uri: str, data: str | list[str], as_json: bool, read_options: dict[str, Any], **typed: Any
) -> None:
    """Train a model again exactly as recorded, and compare the two.

    Nothing is logged or registered. The exit status is 3 if they differ.
    """
    with progress_display() as progress:
        from metacleo.jobs import reproduce as job

        result = job.reproduce(
            model_uri, data, chosen_options(typed), read_options=read_options, progress=progress
        )
    if as_json:
        show_json(result.as_json())
    elif result.same:
        show(f"The rebuilt model gives the same answers on all {result.rows:,} rows.", "bold green")
    else:
        show("The rebuilt model differs.", "bold red")
    if not as_json:
        for line in [*result.differences, *(f"Since the fit: {c}." for c in result.changed_since)]:
            show(f"  {line}")
    if not result.same:
        click.get_current_context().exit(3)
