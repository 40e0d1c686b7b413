"""All that it takes to predict: no repository, no MLflow and no training code."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from metacleo.ensembles.ensemble import Ensemble
from metacleo.errors import MetaCLEOError
from metacleo.tables.frames import as_frame
from metacleo.tables.labels import match_labels
from metacleo.tables.schema import Schema
from metacleo.training.decision import Rule
from metacleo.training.metrics import METRICS, Outcome, Scorer


@dataclass(frozen=True)
class Predictor:
    schema: Schema
    classes: np.ndarray
    ensemble: Ensemble
    rule: Rule
    scorer: Scorer

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.ensemble.predict_proba(self.schema.parse(as_frame(X)))

    def predict(self, X: Any) -> np.ndarray:
        return self.classes[self.rule(self.predict_proba(X))]

    def predict_frame(self, X: Any) -> pd.DataFrame:
        """A `prediction` column, then one probability per class."""
        probabilities = self.predict_proba(X)
        columns = {
            f"probability_{c}": p for c, p in zip(self.classes, probabilities.T, strict=True)
        }
        prediction = self.classes[self.rule(probabilities)]
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame({"prediction": prediction, **columns}, index=index)

    def evaluate(self, X: Any, y: Any, sample_weight: Any = None) -> dict[str, float]:
        """Every metric on the labelled rows. A label unknown to the model counts as an error."""
        codes = match_labels(self.classes, y)
        weights = np.ones(len(codes)) if sample_weight is None else np.asarray(sample_weight, float)
        if not (codes >= 0).any():
            raise MetaCLEOError("No row has one of the labels that the model was trained on.")
        probabilities = self.predict_proba(X)
        outcome = Outcome(
            np.where(codes == -2, len(self.classes), codes),
            weights,
            np.pad(probabilities, ((0, 0), (0, 1))),
            self.rule(probabilities),
        ).take(np.flatnonzero((codes != -1) & (weights > 0)))
        scorer = replace(self.scorer, counted=np.append(self.scorer.counted, False))
        return {metric: scorer.measure(metric, outcome) for metric in METRICS}
