"""`metacleo suggest`."""

from pathlib import Path
from typing import Any

import click

from metacleo.cli import parameters
from metacleo.cli.estimator_options import chosen_options, estimator_options
from metacleo.cli.fitting import fitting_options, run_fit


@click.command()
@parameters.data_argument
@parameters.target_option
@click.option("--test", metavar="DATA", help="A test set, scored once the winner is chosen.")
@click.option("--weight", metavar="COL", help="The column of sample weights.")
@parameters.by_option
@click.option("--config", type=parameters.FilePath(), help="A YAML file of the options below.")
@estimator_options()
@fitting_options
def suggest(
    data: str | list[str],
    target: str | None,
    test: str | None,
    weight: str | None,
    by: tuple[str, ...],
    config: Path | None,
    shared: dict[str, Any],
    **typed: Any,
) -> None:
    """Find, fit and log the best ensemble for a table.

    DATA is one or more files, a pattern such as '2024-*.csv', s3://BUCKET/KEY, a database's URL
    with --table or --query, openml:task/31, openml:data/31 or sklearn:digits.
    """
    options = chosen_options(typed, config)

    def job(**keywords: Any) -> Any:
        from metacleo.jobs.suggest import suggest

        return suggest(data, target, options, test=test, weight=weight, by=by, **keywords)

    run_fit(job, data, options, **shared)
