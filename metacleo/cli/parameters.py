"""Options that several commands share."""

import warnings
from collections.abc import Callable
from functools import partial, wraps
from itertools import count
from pathlib import Path
from typing import Any

import click

from metacleo.cli.output.terminal import show
from metacleo.errors import ReadingWarning
from metacleo.tracking import REPOSITORY_EXPERIMENT


class FilePath(click.ParamType):
    """A path whose `~` is expanded, as the shell does not in `--config=~/file`."""

    name = "file"

    def convert(self, value: str, param: object, context: object) -> Path:
        return Path(value).expanduser()


target_option = click.option("--target", metavar="COL", help="The label column.")
by_option = click.option(
    "--by",
    multiple=True,
    metavar="COL",
    help="Show results for each value of this column. Repeatable.",
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object and nothing else on stdout."
)
promote_option = click.option("--promote", is_flag=True, help="Make this version the champion.")
new_label_option = click.option(
    "--new-label", is_flag=True, help="Register it even if the champion predicts another label."
)
repository_experiment_option = click.option(
    "--repository-experiment",
    metavar="NAME",
    default=REPOSITORY_EXPERIMENT,
    show_default=True,
    help="The MLflow experiment that holds past tasks.",
)

data_argument = click.argument(
    "data",
    nargs=-1,
    required=True,
    callback=lambda context, parameter, given: given[0] if len(given) == 1 else list(given),
)

_READING: dict[str, dict[str, Any]] = {
    "table": {"metavar": "NAME", "help": "The table to read, if DATA is a database's URL."},
    "query": {"metavar": "SQL", "help": "A SELECT to run on that database instead."},
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook, by name or number."},
    "encoding": {"metavar": "NAME", "help": "The text's encoding, such as cp1252."},
    "separator": {"metavar": "CHAR", "help": "One character, tab or space."},
    "header_row": {"metavar": "N", "type": int, "help": "The header's line number; 0 if none."},
    "decimal": {"metavar": "point|comma", "help": "How to read a number such as 1,234."},
    "date_order": {"metavar": "dmy|mdy|ymd", "help": "How to read a date such as 01/02/2024."},
}


def unused_name(stem: str, suffix: str) -> str:
    names = (f"{stem}-{number}{suffix}" if number > 1 else stem + suffix for number in count(1))
    return next(name for name in names if not Path(name).exists())


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _show_warning(usual: Callable[..., None], warning: Warning | str, *details: Any) -> None:
    if isinstance(warning, ReadingWarning):
        show(f"! {warning}", "yellow", stderr=True)
    else:
        usual(warning, *details)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the overrides of `read_table`, and passes those that were given as `read_options`."""

    @wraps(command)
    def gathering(**given: Any) -> None:
        chosen = {name: value for name in _READING if (value := given.pop(name)) is not None}
        with warnings.catch_warnings():
            warnings.showwarning = partial(_show_warning, warnings.showwarning)
            command(read_options=chosen, **given)

    for name, settings in reversed(_READING.items()):
        click.option(flag(name), **settings)(gathering)
    return gathering
