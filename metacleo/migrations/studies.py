"""Format 1 named a study by its plan, which today's planner would not repeat."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

from metacleo.refinement.journal import State, TrialRecord

_PARAMS = ("data", "target", "weight", "metric", "random_state", "stored_rows")
_SOURCE = "metacleo.source_run_id"


def job_of(params: Mapping[str, str], tags: Mapping[str, str]) -> list[str | None]:
    """What a run was asked to do. Its trials only propose members, which are all fitted again."""
    return [*map(params.get, _PARAMS), tags.get(_SOURCE)]


class TrialOfFormat1(BaseModel):
    """It has no value of its own: its score was that of the best recipe so far."""

    format_version: Literal[1]
    number: int
    params: dict[str, bool | int | float | str]
    state: State

    def upgraded(self) -> TrialRecord:
        settings = {key.split(".")[-1]: value for key, value in self.params.items()}
        learner = str(settings.pop("start", "")).partition("-")[0]
        view = settings.pop("view", None)
        member = {"learner": learner, "view": view, "params": settings} if view else None
        return TrialRecord(number=self.number, state=self.state, params={}, member=member)
