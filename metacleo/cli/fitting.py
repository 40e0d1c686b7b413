"""The options and the output that suggest, refine and retrain share."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from metacleo.cli import parameters
from metacleo.cli.output.terminal import progress_display, show, show_json, show_notices
from metacleo.tracking import EXPERIMENT

if TYPE_CHECKING:
    from metacleo.jobs.steps.spare_process import SpareProcess
    from metacleo.jobs.suggestion import Suggestion

name_option = click.option(
    "--name", metavar="NAME", help="The task's name in the repository.  [default: the file's]"
)
_OPTIONS: dict[str, Callable[..., Any]] = {
    "report": click.option("--report", metavar="FILE", help="Save a copy of the HTML report."),
    "register": click.option("--register", metavar="NAME", help="Register the model as NAME."),
    "promote": parameters.promote_option,
    "new_label": parameters.new_label_option,
    "remember": click.option(
        "--remember/--no-remember",
        default=True,
        help="Let later searches learn from this one; stores no rows.  [default: True]",
    ),
    "name": name_option,
    "as_json": parameters.json_option,
    "experiment": click.option(
        "--experiment",
        metavar="NAME",
        help=f"The MLflow experiment to log to.  [default: {EXPERIMENT}, or the earlier run's]",
    ),
    "repository_experiment": parameters.repository_experiment_option,
    "read_options": parameters.reading_options,
}


def fitting_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options above, and passes them together as `shared`."""

    @wraps(command)
    def gathering(**given: Any) -> None:
        shared = {name: given.pop(name) for name in _OPTIONS}
        command(shared=shared, **given)

    decorated: Callable[..., None] = gathering
    for option in reversed(_OPTIONS.values()):
        decorated = option(decorated)
    return decorated


def run_fit(
    job: Callable[..., Suggestion],
    data: str | list[str],
    options: dict[str, Any],
    as_json: bool,
    **keywords: Any,
) -> None:
    """`job` should do its slow imports when it is called, so that the progress bar shows first."""
    with progress_display() as progress, _quick_start(options.get("n_jobs", -1)) as spare:
        from metacleo.cli.output.next_steps import show_next_steps

        shown = {"on_saved": _show_folder, "on_result": None if as_json else _show_result}
        result = job(progress=progress, spare=spare, **shown, **keywords)
    if as_json:
        show_json(result.as_json())
        return
    late = ("memory",) if result.objection else ("memory", "promotion")  # known only once logged
    show_notices(told for told in result.model.warnings_ if told["kind"] in late)
    show_next_steps(result, data, keywords["read_options"], keywords["report"])


@contextmanager
def _quick_start(n_jobs: Any) -> Iterator[SpareProcess | None]:
    """Imports the libraries, unless that is done. If there is a second core, it gets a share."""
    from metacleo.jobs.steps.spare_process import SpareProcess
    from metacleo.runtime.threads import allowed_cores

    if "mlflow" in sys.modules:
        yield None
        return
    has_room = isinstance(n_jobs, int) and allowed_cores(n_jobs) > 1
    with closing(SpareProcess()) if has_room else nullcontext() as spare:
        gc.disable()  # it would search the libraries' objects, none of which is garbage
        import metacleo.jobs.steps.tracked_fit  # noqa: F401

        gc.freeze()
        gc.enable()
        yield spare


def _show_folder(folder: Path) -> None:
    """Said now, since a process that is killed can say nothing."""
    show(f"Until it is logged, the model is kept in {folder}", "dim", stderr=True)


def _show_result(result: Suggestion) -> None:
    from metacleo.cli.output.suggestion import show_result

    # A reader such as `head` may leave early, which is no reason not to log. Rich exits at that.
    with suppress(BrokenPipeError, SystemExit):
        show_result(result)
