"""A fitted ensemble."""

from dataclasses import dataclass

import numpy as np

from metacleo.columns.table import Table
from metacleo.ensembles.fusion import Fusion, GreedyWeights
from metacleo.ensembles.recipe import Recipe
from metacleo.learners.views.cache import Encoders, Matrices
from metacleo.targets.calibration import Calibration
from metacleo.training.fitting import FittedMember

_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True, repr=False)
class Ensemble:
    """Calibrated members, their fusion, and the calibration of its output."""

    recipe: Recipe
    models: list[list[FittedMember]]  # per member: its refit, or its fold models
    calibrations: list[Calibration]
    fusion: Fusion
    calibration: Calibration

    @property
    def weights(self) -> list[float] | None:
        """Each member's weight, if the fusion is a weighted average."""
        return self.fusion.weights.tolist() if isinstance(self.fusion, GreedyWeights) else None

    def predict_proba(self, table: Table) -> np.ndarray:
        classes = len(self.calibration.log_shares)
        step = max(256, _CELLS_AT_ONCE // max(32, table.width, classes * len(self.models)))
        probabilities = np.empty((len(table), classes))
        for start in range(0, len(table), step):
            rows = slice(start, start + step)
            members = member_probabilities(self.models, self.calibrations, table.take(rows))
            probabilities[rows] = self.calibration(self.fusion.fuse(members))
        return probabilities

    def __repr__(self) -> str:
        names = ", ".join(member.name for member in self.recipe.members)
        return f"Ensemble({self.recipe.fusion} of {names})"


def member_probabilities(
    models: list[list[FittedMember]], calibrations: list[Calibration], table: Table
) -> np.ndarray:
    """(members, rows, classes), with each view of the rows computed once."""
    views: dict[Encoders, Matrices] = {
        encoders: Matrices(table, encoders)
        for encoders in {model.encoders for of_member in models for model in of_member}
    }
    return np.stack(
        [
            np.mean([calibrate(m.predict_proba(views[m.encoders])) for m in of_member], axis=0)
            for of_member, calibrate in zip(models, calibrations, strict=True)
        ]
    )
