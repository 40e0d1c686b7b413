"""What a fit saw, for logging and the report. It holds rows, so no model keeps it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from metacleo.autologging import without_autologging
from metacleo.checks.task import Task
from metacleo.columns.table import Table
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.ensembles.gram import residual_gram
from metacleo.ensembles.recipe import Recipe
from metacleo.graph.operations import NUMPY
from metacleo.learners.member import Member
from metacleo.learners.views.scaling import LARGEST
from metacleo.targets.kinds import AnyScorer
from metacleo.targets.metrics import Outcome
from metacleo.targets.scores import brier
from metacleo.targets.strata import strata_of
from metacleo.training.shape import Shape, shape_of
from metacleo.training.validation import Validation

_MOST_COLUMNS = 30
_ROWS_PER_COLUMN = 600


@dataclass(frozen=True)
class MemberResults:
    """What a fit learned about its members. It holds no rows, so a repository may keep it."""

    members: tuple[Member, ...]
    shape: Shape
    rounds: list[float]  # per fold, as are the processor seconds
    fit_seconds: list[float]
    gram: np.ndarray  # of the out-of-fold residuals

    @classmethod
    def of(cls, validation: Validation) -> Self:
        """Without the members that were sampled or cut short, whose results would mislead."""
        members, gram = validation.fitted_in_full(), np.empty((0, 0))
        if members:
            gram = residual_gram(validation.stacked(members), validation.y, validation.weights)
        fitted = [validation.members[member] for member in members]
        rounds = [one.rounds_done for one in fitted]
        seconds = [one.fit_seconds + one.view_seconds for one in fitted]
        return cls(members, shape_of(validation), rounds, seconds, gram)


@dataclass(frozen=True)
class FitDiagnostics:
    task: Task
    profile: dict[str, float]
    recipes: dict[str, Recipe]  # by candidate
    # The validation rows, each scored by models and choices that never saw it.
    outcome: Outcome
    # The winner as fitted on one fold, and the rows that this fold held out.
    fold_ensemble: FittedEnsemble
    fold_rows: np.ndarray
    # The winner's out-of-fold answers, and the places of their rows in the task.
    winner_outcome: Outcome
    winner_rows: np.ndarray
    seconds: float
    members: MemberResults
    ensemble: FittedEnsemble  # the final one
    chosen_by: str
    scorer: AnyScorer  # of these outcomes, whose amounts are on the task's scale

    @without_autologging()
    def importances(self) -> dict[str, float]:
        """How much the squared error worsens on unseen rows when a column is shuffled.

        Of a wide table, only the columns most related to the label are measured.
        """
        rng = np.random.default_rng(0)
        # If the fold has fewer rows, they are repeated with another shuffle.
        rows = int(np.clip(1_000_000 // self.task.table.width, 100, _ROWS_PER_COLUMN))
        held = self.task.take(np.resize(rng.permutation(self.fold_rows), rows))
        donors = held.table.take(rng.permutation(len(held)))

        models = [[model.in_memory() for model in models] for models in self.fold_ensemble.models]
        ensemble = replace(self.fold_ensemble, models=models)

        def loss(table: Table) -> float:
            return brier(ensemble.forward(NUMPY, table), held.y, held.weights)

        intact = loss(held.table)
        rises = {
            column: loss(_with_column(held.table, donors, column)) - intact
            for column in self._promising_columns()
        }
        return dict(sorted(rises.items(), key=lambda item: -item[1]))

    def _promising_columns(self) -> list[str]:
        table = self.task.table
        if len(table.sources) <= _MOST_COLUMNS:
            return table.sources
        forest = ExtraTreesClassifier(30, max_features=0.3, min_samples_leaf=3, random_state=0)
        sample = self.task.take(slice(max(500, min(5000, 500_000 // table.width))))
        features = np.hstack([sample.table.numbers.clip(-LARGEST, LARGEST), sample.table.codes])
        order = np.argsort(
            -forest.fit(features, strata_of(sample.y, 4)).feature_importances_, kind="stable"
        )
        sources = table.feature_sources
        return list(dict.fromkeys(sources[i] for i in order))[:_MOST_COLUMNS]


def _with_column(table: Table, donors: Table, column: str) -> Table:
    in_numbers = np.array(table.number_sources, object) == column
    in_codes = np.array(table.code_sources, object) == column
    return replace(
        table,
        numbers=np.where(in_numbers, donors.numbers, table.numbers),
        codes=np.where(in_codes, donors.codes, table.codes),
        texts={name: (donors if name == column else table).texts[name] for name in table.texts},
    )
