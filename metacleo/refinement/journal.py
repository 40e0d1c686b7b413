"""A study as plain data, and where its trials are kept so that it can resume."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

State = Literal["complete", "pruned", "failed"]


class TrialRecord(BaseModel):
    """Its figures are those of the study's start once the trial's member has joined it.

    They are measured on the same rows as the leaderboard's. Only a complete trial has them.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[2] = 2
    number: int
    state: State
    params: dict[str, bool | int | float | str]
    distributions: dict[str, str] = {}  # in Optuna's JSON
    member: dict[str, Any] | None = None
    objective: str | None = None  # the metric that `value` is in
    value: float | None = None
    best_value: float | None = None  # of all trials up to this one
    score: float | None = None  # in the user's metric
    figures: dict[str, float] = {}  # that score and the squared error, by their metrics' names
    intermediate_values: dict[int, float] = {}  # by the number of rows scored
    started: datetime | None = None
    finished: datetime | None = None


class StudyRecord(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    direction: Literal["minimize", "maximize"]
    attributes: dict[str, Any]  # `objective`, `learners`, `start` and `start_value`
    trials: list[TrialRecord]


class Journal:
    """This one keeps nothing."""

    def open(self, digest: str, start: str) -> list[TrialRecord]:
        """The finished trials, by number, of interrupted studies of that table and start."""
        return []

    def write(self, record: TrialRecord) -> None:
        pass
