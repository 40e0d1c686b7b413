"""`metacleo evaluate`."""

from typing import Any

import click

from metacleo.cli import parameters
from metacleo.cli.output.terminal import progress_display, show, show_json

NOT_TRUSTED = 3


@click.command()
@click.argument("model_uri")
@parameters.data_argument
@click.option("--target", metavar="COL", help="The label column, if it was renamed.")
@parameters.by_option
@click.option("--report", metavar="FILE", help="Save a copy of the HTML report.")
@click.option("--experiment", metavar="NAME", help="The MLflow experiment to log to.")
@parameters.json_option
@parameters.reading_options
def evaluate(model_uri: str, data: str | list[str], as_json: bool, **options: Any) -> None:
    """Check a model on new rows, with or without labels.

    Exits with 3 if the model should not be trusted on them, and names the cause.
    """
    with progress_display() as progress:
        from metacleo.cli.output.assessment import show_evaluation
        from metacleo.jobs.evaluate import evaluate as job

        result = job(model_uri, data, progress=progress, **options)
    if as_json:
        show_json(result.as_json())
    else:
        show_evaluation(result)
        show(f"Logged as run {result.run_id}.")
        if options["report"]:
            show(f"The report is in {options['report']}.")
    if not result.found.trusted:
        raise click.exceptions.Exit(NOT_TRUSTED)
