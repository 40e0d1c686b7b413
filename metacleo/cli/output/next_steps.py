"""Where a suggestion was logged, and the commands to type next."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from metacleo.cli.output.terminal import show
from metacleo.cli.parameters import flag, unused_name
from metacleo.sources.locations import public_words
from metacleo.tracking.models.registry import Version

if TYPE_CHECKING:  # it would import scikit-learn
    from metacleo.jobs.suggestion import Suggestion


def show_next_steps(
    result: Suggestion, data: str | list[str], read_options: dict[str, Any], report: str | None
) -> None:
    show()
    show(f"Logged as run {result.run_id}. {_how_to_see(result.location)}")
    if result.winner.summary.holds_rows:
        show("The model holds rows of the table: share it only as you would share the table.")
    if result.version:
        show(describe_version(result.version))
    if report:
        show(f"The report is in {report}.")
    sources = [f"./{one}" if one[:1] == "-" != one else one for one in public_words(data)]
    words = [_program("metacleo"), "predict", str(result.model_uri), *sources]
    words += [f"{flag(name)}={value}" for name, value in read_options.items()]
    show("Next, with your new rows in place of these:")
    words += ["--output", unused_name("predictions", ".csv")]
    show(f"  {shlex.join(words)}", "bold")


def describe_version(version: Version) -> str:
    return f"Registered as version {version.version} of {version.name}, at {version.uri}"


def _how_to_see(location: str) -> str:
    if location.startswith("http"):
        return f"See it at {location}"
    words = [_program("mlflow"), "ui"]
    has_file_store = any(Path("mlruns").glob("*/meta.yaml"))  # which MLflow would show instead
    if has_file_store or location != f"sqlite:///{Path.cwd().as_posix()}/mlflow.db":
        words += ["--backend-store-uri", location]
    return f"See it with: {shlex.join(words)}"


def _program(name: str) -> str:
    """The program's name if the user's shell finds it, and else its path in our environment."""
    launched = "MLFLOW_RUN_ID" in os.environ  # `mlflow run` gives us a PATH of its own
    if shutil.which(name) and not launched:
        return name
    path = Path(sys.executable).with_name(name)
    return str(path.relative_to(Path.cwd()) if Path.cwd() in path.parents[1:] else path)
