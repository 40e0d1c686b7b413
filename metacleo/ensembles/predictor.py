"""All that it takes to predict: no repository, no MLflow and no training code."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from metacleo.columns.schema import Schema
from metacleo.ensembles.ensemble import Ensemble
from metacleo.errors import MetaCLEOError
from metacleo.runtime.duplicate_lookup import DuplicateLookup
from metacleo.sources.frames import as_frame
from metacleo.targets.decision import Rule
from metacleo.targets.labels import match_labels
from metacleo.targets.metrics import METRICS, Outcome, Scorer
from metacleo.training.workers import allowed_cores, one_native_thread

_BATCH_CELLS = 1_000_000
_BATCH_ROWS = 25_000


@dataclass(frozen=True)
class Predictor:
    schema: Schema
    classes: np.ndarray
    ensemble: Ensemble
    rule: Rule
    scorer: Scorer
    recall: DuplicateLookup | None = None
    n_jobs: int | None = -1

    @property
    def holds_rows(self) -> bool:
        return self.ensemble.recipe.stores_rows or self.recall is not None

    def predict_proba(self, X: Any) -> np.ndarray:
        frame = as_frame(X)
        step = int(np.clip(_BATCH_CELLS // len(self.schema.columns), 100, _BATCH_ROWS))
        if len(frame) <= step:
            return self._batch_proba(frame)
        batches = (frame.iloc[start : start + step] for start in range(0, len(frame), step))
        parallel = Parallel(allowed_cores(self.n_jobs), require="sharedmem", batch_size=1)
        with one_native_thread():
            return np.concatenate(parallel(map(delayed(self._batch_proba), batches)))

    def _batch_proba(self, frame: pd.DataFrame) -> np.ndarray:
        table = self.schema.parse(frame)
        probabilities = self.ensemble.predict_proba(table)
        return self.recall.applied(table, probabilities) if self.recall else probabilities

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
        scorer = self.scorer.with_extra_class()
        return {metric: scorer.measure(metric, outcome) for metric in METRICS}
