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

    def open(self, digest: str, start: str) -> list[TrialRecord]:
        """The finished trials, by number, of interrupted studies of that table and start."""
        return []

    def write(self, record: TrialRecord) -> None:
        pass
