"""What `mlflow.pyfunc.load_model` makes of a winner. Models carry this and all that it imports."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

from metacleo.errors import MetaCLEOError
from metacleo.runtime.model_files import read_files
from metacleo.runtime.predictor import Predictor
from metacleo.runtime.reasons.explanation import with_reasons
from metacleo.runtime.stored_model import StoredModel
from metacleo.runtime.unseen_values import Tally
from metacleo.tracking.array_requests import with_array_columns
from metacleo.tracking.csv_requests import with_csv_text

ALLOW_UNSEEN, REASONS = "allow_unseen", "reasons"
_WAY_ON = f'send JSON with "params": {{"{ALLOW_UNSEEN}": true}}'


class BadRequest(MlflowException, MetaCLEOError):
    """MLflow's server passes on the message of its own errors only."""


class Served:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        predictor.graph.open()  # so that the first request does not wait for it

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        try:
            predictor, params = self._predictor, params or {}
            rows = with_array_columns(model_input, predictor.parser)
            rows = with_csv_text(rows, predictor.parser)
            is_checked = len(rows) > 1 and not params.get(ALLOW_UNSEEN)
            tallies: list[Tally] = []
            predictions = predictor.predict_frame(rows, tallies if is_checked else None)
            if is_checked:
                predictor.unseen.check(Tally.sum(tallies), _WAY_ON)
            return with_reasons(predictions, predictor, rows, params.get(REASONS, 0))
        except MetaCLEOError as error:
            raise BadRequest.invalid_parameter_value(str(error)) from None

    def get_raw_model(self) -> Predictor:
        return self._predictor


def load(folder: Path) -> Served:
    model = StoredModel.from_files(read_files(folder))
    for told in model.suspects:
        warnings.warn(told["message"], stacklevel=1)
    return Served(model.predictor)
