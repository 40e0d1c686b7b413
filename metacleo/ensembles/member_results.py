"""What a fit learned about its members. It holds no rows, so a repository may keep it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metacleo.ensembles.gram import residual_gram
from metacleo.learners.member import Member
from metacleo.training.shape import Shape, shape_of
from metacleo.training.validation import Validation


@dataclass(frozen=True)
class MemberResults:
    members: tuple[Member, ...]
    shape: Shape
    rounds: list[float]  # per fold, as are the processor seconds
    fit_seconds: list[float]
    gram: np.ndarray  # of the out-of-fold residuals

    @classmethod
    def of(cls, validation: Validation) -> Self:
        """Less members that were sampled or cut short, whose results would mislead."""
        members, gram = validation.fitted_in_full(), np.empty((0, 0))
        if members:
            gram = residual_gram(validation.stacked(members), validation.y, validation.weights)
        fitted = [validation.members[member] for member in members]
        rounds = [one.rounds_done for one in fitted]
        seconds = [one.fit_seconds + one.view_seconds for one in fitted]
        return cls(members, shape_of(validation), rounds, seconds, gram)
