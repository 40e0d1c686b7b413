"""Held-out predictions of the measures, and of the classifiers' accuracies from the measures."""

import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.model_selection import GroupKFold

from benchmarks.paper.meta_base import CLASSIFIERS, cached, meta_base
from benchmarks.predicted_complexity_regressors import LEARNERS, REGRESSORS, scaling

FOLDS = 10
GROUPS = ("STD", "CM", "PCM", "STD+CM", "STD+PCM", "our PCM", "STD+our PCM")


def _folds(base: pd.DataFrame) -> list:
    return list(GroupKFold(FOLDS).split(base, groups=base.index.get_level_values("family")))


@cached
def predicted_measures(regressor: str) -> pd.DataFrame:
    base = meta_base()
    predict = delayed(REGRESSORS[regressor])
    parts = Parallel(-1)(predict(base.iloc[known], base.iloc[new]) for known, new in _folds(base))
    return pd.concat(parts).loc[base.index]


@cached
def stacking_errors() -> pd.Series:
    """RMSE by meta-regressor, classifier, group of inputs and fold."""
    base = meta_base()
    paper, ours = predicted_measures("forest"), predicted_measures("shipped")
    inputs = {"STD": base["standard"], "CM": base["exact"][paper.columns], "PCM": paper}
    inputs["our PCM"] = ours
    keys, jobs = [], []
    for group in GROUPS:
        X = pd.concat([inputs[part] for part in group.split("+")], axis=1).to_numpy()
        for fold, split in enumerate(_folds(base)):
            for regressor in LEARNERS:
                for classifier in CLASSIFIERS:
                    keys.append((regressor, classifier, group, fold))
                    y = base["accuracy"][classifier].to_numpy()
                    jobs.append(delayed(_error)(regressor, X, y, *split))
    index = pd.MultiIndex.from_tuples(keys, names=["regressor", "classifier", "group", "fold"])
    return pd.Series(Parallel(-1)(jobs), index)


def _error(regressor, X, y, known, new) -> float:
    scaled = scaling().fit(X[known]).transform(X)
    model = clone(LEARNERS[regressor]).fit(scaled[known], y[known])
    return float(((model.predict(scaled[new]) - y[new]) ** 2).mean() ** 0.5)
