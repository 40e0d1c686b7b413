"""What a repository remembers of a task. None of it is a row of the table."""

from operator import is_none, not_
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator, model_validator

from metacleo.checks.sketch import SKETCH_SIZE
from metacleo.ensembles.recipe import Recipe
from metacleo.learners.member import Member, Transform
from metacleo.options import TaskKind
from metacleo.training.shape import Shape
from metacleo.training.splitting import SplitKind

WINNER = "winner"  # the name under which a suggestion's winner is remembered
_RANKED_BY = ("accuracy", "double_fault", "disagreement")
_Name = Annotated[str, Field(pattern=r"^[0-9A-Za-z]{1,64}$")]  # safe in a filter and in a path
_Hash = Annotated[int, Field(ge=0, lt=2**24)]
_Amounts = list[Annotated[float, Field(ge=0, le=1e9)]]
_MOST_MEMBERS = 1000
_WORST_BRIER = 2.001
PER_MEMBER = ("accuracy", "rounds", "fit_seconds", "predict_seconds", "megabytes")
GRAMS = ("selection_gram", "scoring_gram")


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class TaskSummary(_Record):
    """Enough to list a task and to find it as a neighbour; small enough for one MLflow tag."""

    format_version: Literal[1, 2] = 2
    task_id: _Name  # digest of the table and its label
    name: str
    family: str
    source: str = ""
    credit: str = ""
    rows: PositiveInt
    rows_used: PositiveInt  # the rows that its members were fitted on
    columns: int = Field(ge=0)
    classes: PositiveInt | None  # none for an amount
    profile: dict[str, float]  # undefined values are absent
    sketch: tuple[_Hash, ...] = Field((), max_length=SKETCH_SIZE)  # of its column names
    remembered_at: float = 0  # Unix time, if a suggestion added it
    # Since format 2:
    column_sketch: tuple[_Hash, ...] = Field((), max_length=SKETCH_SIZE, exclude_if=not_)
    validation: SplitKind | None = Field(None, exclude_if=is_none)  # of its members' results
    label: str = Field("", exclude_if=not_)  # the column's name
    added_at: float = Field(
        default=0, ge=0, lt=1e11, exclude_if=not_
    )  # Unix time of `repository add`
    history: _Name | None = Field(
        default=None, exclude_if=is_none
    )  # the id of its table's first version

    @property
    def first_id(self) -> str:
        return self.history or self.task_id

    @property
    def task(self) -> TaskKind:
        return "classification" if self.classes else "regression"


class EnsembleRecord(_Record):
    """One of a task's ensembles and how it did there."""

    name: str  # unique within the task
    recipe: Recipe
    metrics: dict[str, float]  # accuracy, balanced_accuracy, precision, double_fault, ...
    run_id: str | None = None  # its MLflow run, if it was read from one

    @field_validator("metrics")
    @classmethod
    def _can_be_ranked(cls, metrics: dict[str, float]) -> dict[str, float]:
        if "r2" in metrics:
            if not metrics.keys() >= {"ambiguity", "residual_correlation"}:
                raise ValueError("ambiguity and residual_correlation must stand beside r2")
        elif not all(0 <= metrics.get(name, -1) <= 1 for name in _RANKED_BY):
            raise ValueError(f"{', '.join(_RANKED_BY)} must lie between 0 and 1")
        return metrics


class StoredMember(_Record):
    """A member whose learner need not be installed here. It is only ever compared, not fitted."""

    model_config = ConfigDict(from_attributes=True)

    learner: str
    view: str
    params: dict[str, bool | int | float | str] = {}
    transform: Transform | None = Field(default=None, exclude_if=is_none)

    @property
    def name(self) -> str:
        return Member.model_construct(**self.model_dump()).name


class PoolResults(_Record):
    """How the members that were fitted did on a task; each list follows `members`.

    A remembered fit holds no rows out and measures only the time to fit, so it leaves some None.
    """

    members: list[StoredMember] = Field(max_length=_MOST_MEMBERS)
    # Of their learners. Format 1 has none, and its results are all of revision 1.
    revisions: list[PositiveInt] | None = Field(None, exclude_if=is_none)
    shape: dict[str, Annotated[float, Field(ge=0, le=1e9)]]  # what the costs were measured on
    accuracy: _Amounts | None = None  # on held-out rows; for amounts R², or 0 if less
    rounds: _Amounts  # an iterative learner's, per fold
    fit_seconds: _Amounts  # per fold: on the reference machine, or on that of a remembered fit
    predict_seconds: _Amounts | None = None  # per 1,000 rows
    megabytes: _Amounts | None = None  # at the peak of one fit
    # Gram matrices of residuals: weights w have the Brier score w'Gw.
    selection_gram: list[list[float]]  # on out-of-fold rows
    scoring_gram: list[list[float]] | None = None  # on held-out rows

    @model_validator(mode="after")
    def _could_have_been_measured(self) -> Self:
        if set(self.shape) != set(Shape._fields):
            raise ValueError(f"shape must have {', '.join(Shape._fields)}")
        shape = Shape(**self.shape)
        if min(shape.rows, shape.held_rows, shape.folds, shape.classes) < 1:
            raise ValueError("shape must have rows, folds and classes")
        for name in ("revisions", *PER_MEMBER, *GRAMS):
            values = getattr(self, name)
            if values is not None and len(values) != len(self.members):
                raise ValueError(f"{name} must have one entry for each member")
            if values and name in GRAMS and not _is_gram(np.array(values)):
                raise ValueError(f"{name} is not a Gram matrix of residuals")
        return self


def bounded(gram: np.ndarray) -> list[list[float]]:
    """An amount's error has no limit, so the worst members' residuals are scaled down to one."""
    factors = np.sqrt(2 / np.maximum(gram.diagonal(), 2))
    return (gram * np.outer(factors, factors)).tolist()


def _is_gram(matrix: np.ndarray) -> bool:
    return bool(
        matrix.shape == matrix.T.shape
        and np.abs(matrix).max() <= _WORST_BRIER
        and matrix.diagonal().min() >= 0
        and np.allclose(matrix, matrix.T, atol=1e-5)
        and np.linalg.eigvalsh(matrix)[0] > -1e-4
    )


class TaskRecord(_Record):
    summary: TaskSummary
    ensembles: list[EnsembleRecord]
    pool: PoolResults | None = None  # format 1 kept none of a remembered fit
