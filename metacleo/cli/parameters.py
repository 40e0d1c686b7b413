"""Options that several commands share."""

from pathlib import Path

import click

from metacleo.tracking import REPOSITORY_EXPERIMENT


class FilePath(click.ParamType):
    """A path whose `~` is expanded, as the shell does not in `--output=~/file`."""

    name = "file"

    def convert(self, value: str, param: object, context: object) -> Path:
        return Path(value).expanduser()


target_option = click.option("--target", metavar="COL", help="The label column.")
sheet_option = click.option("--sheet", metavar="NAME", help="The sheet of an Excel file.")
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object and nothing else on stdout."
)
repository_experiment_option = click.option(
    "--repository-experiment",
    metavar="NAME",
    default=REPOSITORY_EXPERIMENT,
    show_default=True,
    help="The MLflow experiment that holds past tasks.",
)
