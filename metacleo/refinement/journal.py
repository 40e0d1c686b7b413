"""A study's trials as plain data, and where they are kept so that it can resume."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from metacleo.ensembles.recipe import Recipe

State = Literal["complete", "pruned", "failed"]


class TrialRecord(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1] = 1
    number: int
    params: dict[str, bool | int | float | str]
    state: State
    recipe: Recipe  # the best one that the members fitted so far allow
    brier: float  # of `recipe` on the search rows


class Journal:
    """This one keeps nothing."""

    def open(self, study: str) -> list[TrialRecord]:
        """The trials that interrupted runs of the study finished, by number."""
        return []

    def write(self, record: TrialRecord) -> None:
        pass
