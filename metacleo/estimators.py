"""Either estimator, to and from an MLflow model."""

import os
from dataclasses import fields
from typing import Any

from sklearn.utils.validation import check_is_fitted

from metacleo.classifier import MetaCLEOClassifier
from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import MetaCLEOError
from metacleo.loading import load_winner
from metacleo.regressor import MetaCLEORegressor

Estimator = MetaCLEOClassifier | MetaCLEORegressor


def estimator_of(winner: Winner, **options: Any) -> Estimator:
    """Fitted, with the winner's own options unless others are given."""
    kind = MetaCLEORegressor if winner.summary.task == "regression" else MetaCLEOClassifier
    given = winner.summary.setup.options | options
    return kind(**{f.name: given[f.name] for f in fields(kind) if f.name in given}).adopt(winner)


def load_model(folder_or_uri: str | os.PathLike[str]) -> Estimator:
    """The fitted estimator in a folder, or at an MLflow URI such as `models:/churn@champion`."""
    return estimator_of(load_winner(os.fspath(folder_or_uri)))


def log_model(model: Estimator, name: str = "model", **settings: Any) -> Any:
    """Logs a fitted estimator as MLflow's own flavours do, and returns its `ModelInfo`.

    `settings` are those of `mlflow.models.Model.log`, such as `registered_model_name` and `tags`.
    """
    if not isinstance(model, Estimator):
        raise MetaCLEOError(
            "log_model takes a MetaCLEOClassifier or a MetaCLEORegressor, not a "
            f"{type(model).__name__}."
        )
    check_is_fitted(model)
    from metacleo.tracking.models.winners import log_winner

    return log_winner(model.winner_, name, **settings)
