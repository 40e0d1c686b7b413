"""The meta-regressors to compare. Each takes training and test rows of the meta-base.

Those of the paper on predicted complexity measures learn from the standard meta-features
of whole tables. Ours learn how to correct the pilot, from subsamples too.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.base import RegressorMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVR

from metacleo.profiling.complexity.exact import COSTLY_MEASURES
from metacleo.profiling.complexity.model import (
    ComplexityModel,
    corrected,
    model_inputs,
    observed_slopes,
)
from metacleo.profiling.complexity.pilot import SHORTFALLS

MEASURES = list(COSTLY_MEASURES)
DWNN_NEIGHBOURS = 7


def whole_tables(base: pd.DataFrame) -> pd.DataFrame:
    return base.xs(0, level="subsample", drop_level=False)


def dwnn_weights(distances: np.ndarray) -> np.ndarray:
    """The Gaussian kernel of R's kknn. The last neighbour only sets the scale."""
    relative = np.clip(distances / np.maximum(distances[:, -1:], 1e-6), 1e-6, 1 - 1e-6)
    weights = np.exp(-((norm.ppf(1 / (2 * distances.shape[1])) * relative) ** 2) / 2)
    weights[:, -1] = 0
    return weights


def mean_value(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(whole_tables(train)["exact"][MEASURES].mean().to_dict(), test.index)


def random_value(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    drawn = whole_tables(train)["exact"][MEASURES].sample(len(test), replace=True, random_state=0)
    return drawn.set_axis(test.index)


def scaling() -> Pipeline:
    # Variances and the like span dozens of powers of ten, which no scaling alone survives.
    squash = FunctionTransformer(np.arcsinh, feature_names_out="one-to-one")
    return make_pipeline(squash, SimpleImputer(strategy="median"), StandardScaler())


def on_standard(regressor: RegressorMixin, train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    train, scaler = whole_tables(train), scaling()
    known, new = scaler.fit_transform(train["standard"]), scaler.transform(test["standard"])
    predictions = {
        name: clone(regressor).fit(known, train["exact"][name]).predict(new) for name in MEASURES
    }
    return pd.DataFrame(predictions, test.index).clip(0, 1)


def on_pilot(regressor: RegressorMixin, train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    scaler = StandardScaler()
    known = scaler.fit_transform(model_inputs(train["pilot"]))
    new = scaler.transform(model_inputs(test["pilot"]))
    slopes = {}
    for name in SHORTFALLS:
        observed = observed_slopes(train["pilot"], train["exact"], name)
        slopes[name] = clone(regressor).fit(known, *observed).predict(new)
    return corrected(test["pilot"], slopes)


def shipped(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    return ComplexityModel.fit(train["pilot"], train["exact"]).predict(test["pilot"])


# The forest and the SVR have the defaults of R's randomForest and e1071.
LEARNERS = {
    "DWNN": KNeighborsRegressor(DWNN_NEIGHBOURS + 1, weights=dwnn_weights),
    "SVR": TransformedTargetRegressor(SVR(gamma="auto"), transformer=StandardScaler()),
    "forest": RandomForestRegressor(500, max_features=1 / 3, min_samples_split=6, random_state=0),
}
REGRESSORS: dict[str, Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame]] = {
    "mean": mean_value,
    "random": random_value,
    **{name: partial(on_standard, learner) for name, learner in LEARNERS.items()},
    "pilot": lambda train, test: corrected(test["pilot"], {}),
    "+ridge": partial(on_pilot, Ridge(50)),
    "+trees": partial(
        on_pilot, ExtraTreesRegressor(100, min_samples_leaf=3, max_features=0.5, random_state=0)
    ),
    "shipped": shipped,
}
