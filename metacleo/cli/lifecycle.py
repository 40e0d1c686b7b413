"""`metacleo refine`, `register`, `retrain` and `log`: what follows a suggestion."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from metacleo.cli import parameters
from metacleo.cli.estimator_options import chosen_options, estimator_options
from metacleo.cli.fitting import fitting_options, run_fit
from metacleo.cli.output.terminal import show, show_json, show_notices
from metacleo.options import REFINE_TRIALS

_CHANGEABLE = ("time_budget", "repository", "n_jobs", "scheduler")


@click.command()
@click.argument("run_id")
@parameters.data_argument
@click.option(
    "--trials",
    "--refine",
    "refine_trials",
    type=click.IntRange(1),
    default=REFINE_TRIALS,
    show_default=True,
    metavar="N",
    help="How many Optuna trials to run.",
)
@estimator_options(*_CHANGEABLE, "storage", "sampler")
@fitting_options
def refine(run_id: str, data: str | list[str], shared: dict[str, Any], **typed: Any) -> None:
    """Tune a run's model with Optuna. DATA must be the run's own table.

    A refined run's study is continued. After an interruption, finished trials are kept.
    """
    options = chosen_options(typed)

    def job(**keywords: Any) -> Any:
        from metacleo.jobs.refine import refine

        return refine(run_id, data, options, **keywords)

    run_fit(job, data, options, **shared)


@click.command()
@click.argument("run_id")
@click.argument("name")
@parameters.promote_option
@parameters.new_label_option
@parameters.json_option
def register(run_id: str, name: str, promote: bool, new_label: bool, as_json: bool) -> None:
    """Add a run's model to the model registry, as a version of NAME."""
    from metacleo.cli.output.next_steps import describe_version
    from metacleo.jobs import register as job

    version = job.register(run_id, name, promote=promote, new_label=new_label)
    if as_json:
        show_json({**vars(version), "model_uri": version.uri})
    else:
        show(describe_version(version))


@click.command()
@click.argument("model_uri")
@parameters.data_argument
@click.option(
    "--window", metavar="SPAN", help="Keep only the latest rows: 90D, 8W, 12M, 2Y or a count."
)
@estimator_options(*_CHANGEABLE, "trust", "stored_rows", "time", "metric", "cv", "sample_rows")
@fitting_options
def retrain(
    model_uri: str, data: str | list[str], window: str | None, shared: dict[str, Any], **typed: Any
) -> None:
    """Train the same ensemble on new data, and compare old and new.

    A registered model gets a new version. --promote makes it the champion, unless it is worse.
    """
    options = chosen_options(typed)

    def job(**keywords: Any) -> Any:
        from metacleo.jobs.retrain import retrain

        return retrain(model_uri, data, options, window=window, **keywords)

    run_fit(job, data, options, **shared)


@click.command()
@click.argument("folder", type=parameters.FilePath())
@click.option("--register", metavar="NAME", help="Register the model.")
@parameters.promote_option
@parameters.new_label_option
@click.option("--experiment", metavar="NAME", help="The MLflow experiment to log to.")
@parameters.json_option
def log(folder: Path, as_json: bool, **settings: Any) -> None:
    """Log the model in FOLDER to MLflow, after an interrupted job or from another store."""
    from metacleo.cli.output.next_steps import describe_version
    from metacleo.jobs import log as job

    logged = job.log(folder, **settings)
    if as_json:
        show_json(asdict(logged))
        return
    show(f"Logged as run {logged.run_id}, with the model at {logged.model_uri}")
    if logged.version:
        show(describe_version(logged.version))
    show_notices(logged.warnings)
    show("The folder can now be deleted.")
