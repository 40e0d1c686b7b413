"""`metacleo suggest`."""

from pathlib import Path
from typing import Any

import click

from metacleo.cli import parameters
from metacleo.cli.estimator_options import chosen_options, estimator_options
from metacleo.cli.fitting import fitting_options, run_fit


@click.command()
@click.argument("data")
@parameters.target_option
@click.option("--test", metavar="DATA", help="Labelled rows to score once, after the choice.")
@click.option("--weight", metavar="COL", help="The column of sample weights.")
@click.option("--config", type=parameters.FilePath(), help="A YAML file of the options below.")
@estimator_options()
@fitting_options
def suggest(
    data: str,
    target: str | None,
    test: str | None,
    weight: str | None,
    config: Path | None,
    shared: dict[str, Any],
    **typed: Any,
) -> None:
    """Find, fit and log the best ensemble for a table.

    DATA is a file, s3://BUCKET/KEY, openml:task/31, openml:data/31 or sklearn:digits.
    """
    arguments = data, target, chosen_options(typed, config)
    run_fit("suggest", data, arguments, test=test, weight=weight, **shared)
