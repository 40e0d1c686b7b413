"""`metacleo repository`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from metacleo.cli import parameters
from metacleo.cli.commands import Commands
from metacleo.cli.estimator_options import chosen_options, estimator_options
from metacleo.cli.fitting import name_option
from metacleo.cli.output.terminal import progress_display, show, show_json, show_notices, show_table
from metacleo.errors import MetaCLEOError, without_secrets

if TYPE_CHECKING:
    from metacleo.jobs.repository import Addition

_LISTED = ("name", "task_id", "label", "source", "date", "rows", "columns", "classes")


@click.group(cls=Commands)
def repository() -> None:
    """Manage the past tasks that a search learns from."""


@repository.command()
@click.argument("data", nargs=-1)
@click.option("--tasks", type=parameters.FilePath(), help="A YAML list of OpenML task ids or DATA.")
@click.option("--target", metavar="COL", help="The label column.  [default: the last]")
@click.option("--fitted", is_flag=True, help="Log every model fitted, even if it holds rows.")
@name_option
@click.option("--weight", metavar="COL", help="The column of sample weights.")
@click.option("--config", type=parameters.FilePath(), help="A YAML file of the options below.")
@estimator_options()
@parameters.reading_options
@parameters.repository_experiment_option
def add(
    data: tuple[str, ...],
    tasks: Path | None,
    target: str | None,
    fitted: bool,
    name: str | None,
    weight: str | None,
    config: Path | None,
    read_options: dict[str, Any],
    repository_experiment: str,
    **typed: Any,
) -> None:
    """Check each table as suggest does, search ensembles for it, and store them.

    Run it again after an interruption: finished work is kept.
    """
    from metacleo.jobs.repository import add_tables, idle_options, listed_tables

    if not (data := (*data, *(listed_tables(tasks) if tasks else ()))):
        raise MetaCLEOError("Name the tables to add, or a list of them with --tasks.")
    options, failures = chosen_options(typed, config), 0
    if idle := ", ".join(map(parameters.flag, idle_options(options))):
        show(f"! The whole pool is fitted, so these have no effect: {idle}", "yellow", stderr=True)
    with progress_display() as progress:
        for table in add_tables(
            data,
            target,
            options,
            weight=weight,
            name=name,
            fitted=fitted,
            read_options=read_options,
            experiment=repository_experiment,
            progress=progress,
        ):
            failures += table.outcome == "failed"
            _show_addition(table)
    if failures:
        raise MetaCLEOError(f"{failures} of {len(data)} tables could not be added.")


def _show_addition(table: Addition) -> None:
    if table.outcome == "failed":
        show(without_secrets(f"{table.data}: {table.error}"), "red", stderr=True)
    elif table.outcome == "known":
        show(f"{table.data}: skipped, since it is in the repository or was deleted there.")
    else:
        show(f"{table.data}: added {table.ensembles} ensembles.")
    if table.holding_rows:
        show(f"  {table.holding_rows} of their models hold rows of the table.")
    show_notices(table.warnings, stderr=True)


@repository.command("list")
@parameters.json_option
@parameters.repository_experiment_option
def list_(as_json: bool, repository_experiment: str) -> None:
    """List the past tasks."""
    from metacleo.jobs.repository import list_tasks

    listing = list_tasks(repository_experiment)
    if as_json:
        show_json(listing)
        return
    rows = [
        [
            *(task[key] for key in _LISTED),
            len(task["history"]),
            "stored" if task["stored"] else "seed",
        ]
        for task in listing["tasks"]
    ]
    show_table(f"{len(rows):,} tasks", [*_LISTED, "versions", "where"], rows)
    if not all(task["stored"] for task in listing["tasks"]):
        show("A seed task is stored when first needed, or by: metacleo repository seed")
    show_notices(listing["warnings"])


@repository.command()
@click.argument("file", required=False)
@parameters.repository_experiment_option
def seed(file: str | None, repository_experiment: str) -> None:
    """Import the built-in tasks into MLflow, or those of an exported FILE.

    It resumes after an interruption, and never brings back what was deleted.
    """
    from metacleo.jobs.repository import import_seed

    with progress_display() as progress:
        imported = import_seed(file, experiment=repository_experiment, progress=progress)
    show(f"Imported {imported:,} tasks." if imported else "Nothing was left to import.")


@repository.command()
@click.argument("file", required=False)
@click.option(
    "--task", "tasks", multiple=True, metavar="TASK", help="Only this name or id. Repeatable."
)
@parameters.repository_experiment_option
def export(file: str | None, tasks: tuple[str, ...], repository_experiment: str) -> None:
    """Write the stored tasks to a file that `repository seed FILE` imports."""
    from metacleo.jobs.repository import export_tasks

    file = file or parameters.unused_name("repository", ".json")
    count = export_tasks(file, tasks=tasks, experiment=repository_experiment)
    show(f"Wrote {count:,} tasks to {file}.")


@repository.command()
@click.argument("task")
@parameters.repository_experiment_option
def forget(task: str, repository_experiment: str) -> None:
    """Remove a task, given by name or id, for good."""
    from metacleo.jobs.repository import forget_task

    forgotten = forget_task(task, experiment=repository_experiment)
    versions = f" with its {forgotten.versions} versions" * (forgotten.versions > 1)
    show(f"Forgot {forgotten.name} ({forgotten.task_id}){versions}. It will not be added again.")
