"""What a repository remembers of a task. None of it is a row of the table."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator

from metacleo.checks.sketch import SKETCH_SIZE
from metacleo.ensembles.recipe import Recipe
from metacleo.learners.member import Member

WINNER = "winner"  # the name under which a suggestion's winner is remembered
_RANKED_BY = ("accuracy", "double_fault", "disagreement")
_Name = Annotated[str, Field(pattern=r"^[0-9A-Za-z]{1,64}$")]  # safe in a filter and in a path
_Hash = Annotated[int, Field(ge=0, lt=2**24)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class TaskSummary(_Record):
    """Enough to list a task and to find it as a neighbour; small enough for one MLflow tag."""

    format_version: Literal[1] = 1
    task_id: _Name  # digest of the table and its label
    name: str
    family: str
    source: str = ""
    credit: str = ""
    rows: PositiveInt
    rows_used: PositiveInt  # the rows that its members were fitted on
    columns: int = Field(ge=0)
    classes: PositiveInt
    profile: dict[str, float]  # undefined values are absent
    sketch: tuple[_Hash, ...] = Field((), max_length=SKETCH_SIZE)  # of its column names
    remembered_at: float = 0  # Unix time, if a suggestion added it


class EnsembleRecord(_Record):
    """One of a task's ensembles and how it did there."""

    name: str  # unique within the task
    recipe: Recipe
    metrics: dict[str, float]  # accuracy, balanced_accuracy, precision, double_fault, ...
    run_id: str | None = None  # its MLflow run, if it was read from one

    @field_validator("metrics")
    @classmethod
    def _can_be_ranked(cls, metrics: dict[str, float]) -> dict[str, float]:
        if not all(0 <= metrics.get(name, -1) <= 1 for name in _RANKED_BY):
            raise ValueError(f"{', '.join(_RANKED_BY)} must lie between 0 and 1")
        return metrics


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
