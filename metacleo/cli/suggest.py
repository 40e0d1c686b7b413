"""`metacleo suggest`."""

from pathlib import Path
from typing import Any

import click

from metacleo.cli import parameters
from metacleo.cli.estimator_options import chosen_options, estimator_options
from metacleo.cli.terminal import progress_display, show_json
from metacleo.tracking import EXPERIMENT


@click.command()
@click.argument("data")
@parameters.target_option
@click.option("--test", metavar="DATA", help="Labelled rows to score once, after the choice.")
@click.option("--weight", metavar="COL", help="The column of sample weights.")
@click.option("--report", type=parameters.FilePath(), help="Write the HTML report here too.")
@parameters.json_option
@parameters.reading_options
@click.option("--config", type=parameters.FilePath(), help="A YAML file of the options below.")
@estimator_options
@click.option(
    "--experiment",
    metavar="NAME",
    help=f"The MLflow experiment to log to.  [default: {EXPERIMENT}]",
)
@parameters.repository_experiment_option
def suggest(
    data: str,
    target: str | None,
    test: str | None,
    weight: str | None,
    report: Path | None,
    as_json: bool,
    read_options: dict[str, Any],
    config: Path | None,
    experiment: str | None,
    repository_experiment: str,
    **typed: Any,
) -> None:
    """Find, fit and log the best ensemble for a table.

    DATA is a file, or a bundled table such as sklearn:breast_cancer.
    """
    options = chosen_options(typed, config)
    with progress_display() as progress:
        from metacleo.cli.next_steps import show_next_steps
        from metacleo.cli.suggestion import show_result
        from metacleo.jobs import suggest as job

        result = job.suggest(
            data,
            target,
            options,
            test=test,
            weight=weight,
            report=report,
            read_options=read_options,
            experiment=experiment,
            repository_experiment=repository_experiment,
            progress=progress,
            on_result=None if as_json else show_result,
        )
    if as_json:
        show_json(result.as_json())
    else:
        show_next_steps(result, data, read_options, report)
