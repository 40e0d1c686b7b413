"""An ensemble as plain data."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from metacleo.ensembles.fusion import FUSIONS
from metacleo.learners.member import Member

MOST_MEMBERS = 200


class Recipe(BaseModel):
    """Members and a fusion method. Parsing one checks every name and parameter in it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1, 2] = 1  # 2 only if a member has a transform
    members: tuple[Member, ...] = Field(min_length=1, max_length=MOST_MEMBERS)
    fusion: str

    @field_validator("fusion")
    @classmethod
    def _is_registered(cls, name: str) -> str:
        FUSIONS[name]
        return name

    @model_validator(mode="after")
    def _with_its_version(self) -> Self:
        if any(member.transform for member in self.members):
            object.__setattr__(self, "format_version", 2)  # it is frozen
        return self

    @property
    def stores_rows(self) -> bool:
        """Whether the fitted ensemble holds rows of the table."""
        return any(member.definition.stores_rows for member in self.members)


@dataclass(frozen=True, repr=False)
class Ensemble:
    """What a user sees of a fitted recipe."""

    recipe: Recipe
    weights: list[float] | None  # of the members, if the fusion is a weighted average

    def __repr__(self) -> str:
        names = ", ".join(member.name for member in self.recipe.members)
        return f"Ensemble({self.recipe.fusion} of {names})"
