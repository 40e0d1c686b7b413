"""What a repository remembers of a task. None of it is a row of the table."""

from typing import Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field

from metacleo.ensembles.recipe import Recipe
from metacleo.errors import Notice
from metacleo.learners.member import Member
from metacleo.tables.sketch import SKETCH_SIZE


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class TaskSummary(_Record):
    """Enough to list a task and to find it as a neighbour; small enough for one MLflow tag."""

    format_version: Literal[1] = 1
    task_id: str  # digest of the table and its label
    name: str
    family: str
    source: str = ""
    credit: str = ""
    rows: int
    rows_used: int  # the rows that its members were fitted on
    columns: int
    classes: int
    profile: dict[str, float]  # undefined values are absent
    sketch: tuple[int, ...] = Field((), max_length=SKETCH_SIZE)  # hashes of its column names
    remembered_at: float = 0  # Unix time, if a suggestion added it


class EnsembleRecord(_Record):
    """One of a task's ensembles and how it did there."""

    name: str  # unique within the task
    recipe: Recipe
    metrics: dict[str, float]  # accuracy, balanced_accuracy, precision, double_fault, ...
    run_id: str | None = None  # its MLflow run, if it was read from one


class PoolResults(_Record):
    """How every member of the pool did on a task; each list follows `members`."""

    members: list[Member]
    shape: dict[str, float]  # what the costs were measured on
    accuracy: list[float]  # on held-out rows
    rounds: list[float]  # an iterative learner's, per fold
    fit_seconds: list[float]  # per fold, on the reference machine
    predict_seconds: list[float]  # per 1,000 rows
    megabytes: list[float]  # at the peak of one fit
    # Gram matrices of residuals: weights w have the Brier score w'Gw.
    selection_gram: list[list[float]]  # on out-of-fold rows
    scoring_gram: list[list[float]]  # on held-out rows


class TaskRecord(_Record):
    summary: TaskSummary
    ensembles: list[EnsembleRecord]
    pool: PoolResults | None = None  # a remembered suggestion fitted only some of the pool


class Repository(Protocol):
    """Where the meta-learner reads past tasks."""

    notices: list[Notice]  # about anything damaged that was skipped

    def tasks(self) -> list[TaskSummary]:
        """Every task that may be a neighbour."""

    def ensembles(self, task_id: str) -> list[EnsembleRecord]:
        """A task's usable ensembles: none if a user has deleted them."""
