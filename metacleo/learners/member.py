"""One model of an ensemble as plain data."""

import json
from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256
from itertools import chain, zip_longest
from operator import is_none
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from metacleo.learners.catalogue import LEARNERS, learners_for
from metacleo.learners.definition import Learner, Range
from metacleo.options import TaskKind

# The member learns the amount's logarithm, or what a linear model leaves of it, or both.
Transform = Literal["log", "residual", "log_residual"]


class Member(BaseModel):
    """A learner's name, its parameters and its view of the table; valid once constructed."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    learner: str
    view: str
    params: dict[str, bool | int | float | str] = {}
    transform: Transform | None = Field(default=None, exclude_if=is_none)  # of an amount

    @model_validator(mode="after")
    def _lies_within_its_bounds(self) -> Self:
        self.definition.check(self.view, self.params)
        return self

    @classmethod
    def middle(cls, learner: str, view: str | None = None) -> Self:
        """In the middle of the learner's ranges, with the first of each of its choices."""
        definition = LEARNERS[learner]
        params = {
            name: space.middle if isinstance(space, Range) else space[0]
            for name, space in definition.space.items()
        }
        return cls(learner=learner, view=view or definition.views[0], params=params)

    @property
    def definition(self) -> Learner:
        return LEARNERS[self.learner]

    @property
    def reads_text(self) -> bool:
        """Whether it sees more of a text than its topics."""
        return self.learner == "text_svm" or self.view == "worded"

    @property
    def settings(self) -> dict[str, Any]:
        """Its parameters, and the defaults of all others."""
        return self.definition.with_defaults(self.params)

    @cached_property
    def name(self) -> str:
        """The learner and a digest of the settings, the same wherever the member appears."""
        settings = json.dumps(
            [self.view, self.params, *filter(None, [self.transform])], sort_keys=True
        )
        return f"{self.learner}-{sha256(settings.encode()).hexdigest()[:6]}"

    def __hash__(self) -> int:
        return hash(self.name)


def added_members(task: TaskKind) -> list[Member]:
    """One for each learner of another package, of which past tasks know nothing."""
    return [Member.middle(name) for name in LEARNERS.added if name in learners_for(task)]


def in_turn(*lists: Iterable[Member]) -> list[Member]:
    """The first member of each list, then the second of each, and so on."""
    return [member for member in chain(*zip_longest(*lists)) if member]
