"""The file of a winner, and what `mlflow.pyfunc.load_model` makes of it."""

import pickle
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import BAD_REQUEST

from metacleo.ensembles.predictor import Predictor
from metacleo.errors import MetaCLEOError

FORMAT_VERSION = 1
_HEADER = f"metacleo model {FORMAT_VERSION}\n".encode()


class BadRequest(MlflowException, MetaCLEOError):
    """MLflow's server passes on the message of its own errors only."""


class Served:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        try:
            return self._predictor.predict_frame(model_input)
        except MetaCLEOError as error:
            raise BadRequest(str(error), BAD_REQUEST) from None

    def get_raw_model(self) -> Predictor:
        return self._predictor


def save_served(predictor: Predictor, path: Path) -> None:
    with path.open("wb") as file:
        file.write(_HEADER)
        pickle.dump(predictor, file, protocol=5)


def load_served(path: Path) -> Served:
    with path.open("rb") as file:
        if file.readline(100) != _HEADER:
            raise MetaCLEOError(
                f"This model is not in format {FORMAT_VERSION}, which this metacleo reads. "
                "Load it with the release that logged it."
            )
        try:
            return Served(pickle.load(file))
        except (pickle.UnpicklingError, EOFError) as error:
            raise MetaCLEOError(f"The model's file is damaged: {error}.") from error
