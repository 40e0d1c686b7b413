"""How near and how quick reasons are at about 30 columns: python -m benchmarks.reasons

The reference takes 256 plain walks from each background row, with no stopping rule and no control
variate. Errors are the norm of the difference over that of the reference, for 10 rows together.
"""

import time
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.tasks import load
from metacleo import MetaCLEOClassifier
from metacleo.runtime.reasons import explanation, shapley

TABLES = ("attrition", "big-five", "marketing-campaign", "wdbc")


def long_run(game: shapley.Game, most_calls: float) -> np.ndarray:
    count, backgrounds, columns = game.differs.shape
    forwards = np.random.default_rng(1).random((backgrounds, 128, columns)).argsort()
    ranks = np.hstack([forwards, columns - 1 - forwards])
    return shapley._credits(game._walk(np.arange(count), ranks), ranks).mean(axis=(1, 2))


def measure(name: str) -> dict:
    X, y = load(name)
    model = MetaCLEOClassifier(n_jobs=1).fit(X, y)
    predictor, few = model.winner_.predictor, X.sample(10, random_state=0)
    many = pd.concat([few, X.sample(990, replace=True, random_state=1)])
    with patch.object(shapley.Game, "shapley", long_run):
        reference = model.explain(few).to_numpy()[:, 1:]
    ends = [time.process_time()]
    explained = model.explain(few).to_numpy()[:, 1:]
    ends.append(time.process_time())
    explanation.reasons(predictor, many, 3)
    ends.append(time.process_time())
    model.predict_proba(pd.concat([many] * 5))
    seconds = np.diff([*ends, time.process_time()])
    quick = explanation._contributions(predictor, few, 0)[:, 1:]
    first_three = np.argsort(-np.abs([reference, quick]))[:, :, :3]
    return {
        "columns": reference.shape[1],
        "explain_error": np.linalg.norm(explained - reference) / np.linalg.norm(reference),
        "explain_seconds_per_row": seconds[0] / len(few),
        "reasons_error": np.linalg.norm(quick - reference) / np.linalg.norm(reference),
        "same_reasons": np.mean([np.isin(*pair) for pair in zip(*first_three, strict=True)]),
        "reasons_seconds": seconds[1],
        "over_predict": 5 * seconds[1] / seconds[2],
    }


if __name__ == "__main__":
    print(pd.DataFrame(map(measure, TABLES), TABLES).round(3).to_string())
