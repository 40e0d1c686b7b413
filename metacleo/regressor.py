"""The scikit-learn regressor."""

from metacleo.automl import AutoMLEstimator
from metacleo.ensembles.estimator import PredictingRegressor
from metacleo.options import SharedOptions


class MetaCLEORegressor(SharedOptions, PredictingRegressor, AutoMLEstimator):
    """Retrains what worked on similar past tasks, and returns the best ensemble for an amount.

    The parameters are those of `metacleo.options.SharedOptions`. `AutoMLEstimator` lists what a fit
    reports, and `predict_interval` says how far off each prediction may be.
    """
