"""The scikit-learn classifier."""

from typing import Any, Self

from metacleo.automl import AutoMLEstimator
from metacleo.ensembles.estimator import PredictingClassifier
from metacleo.options import ClassOptions
from metacleo.targets.amount_labels import refuse_amounts


class MetaCLEOClassifier(ClassOptions, PredictingClassifier, AutoMLEstimator):
    """Retrains what worked on similar past tasks, and returns the best ensemble for a class.

    The parameters are those of `metacleo.options.ClassOptions`. `AutoMLEstimator` lists what a fit
    reports.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        refuse_amounts(y)
        return super().fit(X, y, sample_weight)
