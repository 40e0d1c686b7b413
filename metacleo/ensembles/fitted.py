"""A fitted ensemble: from a table's features to probabilities."""

from dataclasses import dataclass

import numpy as np

from metacleo.columns.table import Table
from metacleo.ensembles.fusion import Fusion, GreedyWeights
from metacleo.ensembles.intervals import Intervals
from metacleo.ensembles.recipe import Recipe
from metacleo.graph.operations import NUMPY, Array, Operations
from metacleo.learners.views.cache import Matrices
from metacleo.targets.kinds import AnyCalibration, AnyRule
from metacleo.training.fitted_member import FittedMember


@dataclass(frozen=True, repr=False)
class FittedEnsemble:
    """Calibrated members, their fusion, the calibration of its output, and the decision."""

    recipe: Recipe
    models: list[list[FittedMember]]  # per member: its refit, its fold models, or both
    calibrations: list[AnyCalibration]
    fusion: Fusion
    calibration: AnyCalibration
    rule: AnyRule
    intervals: Intervals | None = None  # of an amount

    @property
    def weights(self) -> list[float] | None:
        """Each member's weight, if the fusion is a weighted average."""
        return self.fusion.weights.tolist() if isinstance(self.fusion, GreedyWeights) else None

    @property
    def only_model(self) -> FittedMember | None:
        first, *others = (model for of_member in self.models for model in of_member)
        return None if others else first

    @property
    def pickled_parts(self) -> list[str]:
        """The learners and the fusion that other packages brought without a graph."""
        names = [
            member.learner
            for member, models in zip(self.recipe.members, self.models, strict=True)
            if not all(model.handle.has_graph for model in models)
        ]
        names += [self.recipe.fusion] * (type(self.fusion).forward is Fusion.forward)
        return list(dict.fromkeys(names))

    def forward(self, xp: Operations, table: Table) -> Array:
        members = member_probabilities(self.models, self.calibrations, table, xp)
        return self.calibration.forward(xp, self.fusion.fuse(members, xp))


def member_probabilities(
    models: list[list[FittedMember]],
    calibrations: list[AnyCalibration],
    table: Table,
    xp: Operations = NUMPY,
) -> Array:
    """(members, rows, classes), with each view of the rows computed once."""
    encoders = dict.fromkeys(model.encoders for of_member in models for model in of_member)
    views = {fitted: Matrices(table, fitted, xp) for fitted in encoders}

    def mean(of_member: list[FittedMember], calibration: AnyCalibration) -> Array:
        rough = [model.forward(views[model.encoders]) for model in of_member]
        if len(rough) == 1:
            return calibration.forward(xp, rough[0])
        answers = calibration.forward(xp, xp.stack(rough))  # at once, for a graph of fewer nodes
        weights = np.array([model.weight for model in of_member])
        return (answers * (weights / weights.sum())[:, None, None]).sum(axis=0)

    return xp.stack(list(map(mean, models, calibrations, strict=True)))
