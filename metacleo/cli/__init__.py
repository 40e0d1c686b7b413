"""Commands, progress and terminal tables. Commands import their jobs late, for a quick `--help`."""

import atexit
import gc
import os
import signal

import click

from metacleo.cli import (
    clean,
    evaluate,
    lifecycle,
    predict,
    profile,
    repository,
    reproduce,
    stored_models,
    suggest,
)
from metacleo.cli.commands import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="metacleo")
def main() -> None:
    """Train classification and regression models on a table, and track them in MLflow."""
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    # Libraries create a million lasting objects, which the collector would search again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # ends the runs, as Ctrl-C does


main.add_command(suggest.suggest)
main.add_command(predict.predict)
main.add_command(evaluate.evaluate)
main.add_command(lifecycle.refine)
main.add_command(lifecycle.register)
main.add_command(lifecycle.retrain)
main.add_command(reproduce.reproduce)
main.add_command(lifecycle.log)
main.add_command(clean.clean)
main.add_command(stored_models.export)
main.add_command(stored_models.upgrade)
main.add_command(profile.profile)
main.add_command(repository.repository)
