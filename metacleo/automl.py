"""What the classifier and the regressor share: fitting, what a fit reports, and saving."""

import os
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from metacleo.display import summary_bundle
from metacleo.ensembles.estimator import PredictingEstimator
from metacleo.ensembles.winners.winner import Winner
from metacleo.fitting import fit_table
from metacleo.learners.member import Member
from metacleo.options import checked_options
from metacleo.refinement.journal import StudyRecord
from metacleo.repository.catalogue import Repository
from metacleo.repository.seed import SeedRepository
from metacleo.sources.examples import Examples
from metacleo.sources.frames import styles_of

if TYPE_CHECKING:
    from optuna import Study

_ORIGINS = ["task", "run_id"]  # text or None
_NEIGHBOR_COLUMNS = ["task", "task_id", "distance", "reason"]


class AutoMLEstimator(PredictingEstimator):
    """Retrains what worked on similar past tasks, and returns the best ensemble.

    The parameters are those in `metacleo.options`. After `fit`:

    - `score_`: the metric expected on new rows, with `.metric`, `.interval` and `.baseline`
    - `ensemble_`: the winner, with its `.recipe` and `.weights`
    - `leaderboard_`, `neighbors_`: the candidates and the similar tasks, as DataFrames
    - `kinds_`, `warnings_`: what each column was taken for, and what is worth knowing
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        options = checked_options(self.get_params(deep=False) | {"task": self._task})
        examples = Examples(X, y, sample_weight, styles_of(X))
        return self.adopt(fit_table(examples, options, _open(options.repository)).winner)

    def adopt(self, winner: Winner) -> Self:
        summary = winner.summary
        self.score_, self.kinds_ = winner.score, dict(summary.kinds)
        self.warnings_ = list(summary.warnings)
        board = pd.DataFrame(summary.leaderboard, dtype=object)
        self.leaderboard_ = board.assign(
            **board.drop(columns=_ORIGINS, errors="ignore").infer_objects()
        )
        self.neighbors_ = pd.DataFrame(summary.neighbors, columns=_NEIGHBOR_COLUMNS)
        self.members_ = [Member.model_construct(**member) for member in summary.members]
        return super().adopt(winner)

    @property
    def study_(self) -> Study:
        """The refinement's Optuna study: the one in `storage`, or else a copy in memory."""
        check_is_fitted(self)
        if (record := self.winner_.summary.study) is None:
            raise AttributeError("There is no study_, since refine_trials was 0.")
        from metacleo.refinement.storing import restored  # only a study pays for importing Optuna

        return restored(StudyRecord.model_validate(record), getattr(self, "storage", None))

    def _repr_mimebundle_(self, **settings: Any) -> dict[str, str]:
        if not hasattr(self, "winner_"):
            return super()._repr_mimebundle_(**settings)
        return summary_bundle(repr(self), self.winner_)

    def _repr_html_(self) -> str | None:
        return self._repr_mimebundle_().get("text/html")

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes an MLflow model to a new or empty folder, for `metacleo.load_model`."""
        check_is_fitted(self)
        from metacleo.tracking.models.winners import save_new  # MLflow takes seconds to import

        save_new(self.winner_, folder)


def _open(repository: Any) -> Repository:
    if repository is None:
        return SeedRepository()
    if hasattr(repository, "ensembles"):
        return repository
    from metacleo.tracking.past_tasks.fit_repository import (
        FitRepository,  # MLflow takes seconds to import
    )

    return FitRepository(str(repository))
