"""Where a fit's results go. The suggest, refine and retrain jobs take these as keywords."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from metacleo.jobs.steps.spare_process import SpareProcess
from metacleo.jobs.suggestion import Suggestion
from metacleo.options import Progress, no_progress
from metacleo.repository.histories import check_task_name
from metacleo.sources.locations import Data, Place
from metacleo.sources.places import check_destination
from metacleo.tracking import REPOSITORY_EXPERIMENT
from metacleo.tracking.models.registry import check_request
from metacleo.tracking.store import require_server


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    report: Place | None = None
    register: str | None = None  # the name in the model registry
    promote: bool = False
    new_label: bool = False  # lets it join a name whose versions predict something else
    remember: bool = True
    name: str | None = None  # of the task that is remembered
    experiment: str | None = None
    repository_experiment: str = REPOSITORY_EXPERIMENT
    progress: Progress = no_progress
    on_saved: Callable[[Path], None] = lambda folder: None  # where the model waits until logged
    on_result: Callable[[Suggestion], None] | None = None  # called before the logging begins
    spare: SpareProcess | None = None  # makes the report's charts; the caller closes it

    def check(self, inputs: list[Data | None]) -> None:
        """Refuses, before any slow work, what could not be delivered."""
        check_task_name(self.name)
        if self.report:
            check_destination(self.report, inputs)
        check_request(self.register, self.promote)
        require_server()
