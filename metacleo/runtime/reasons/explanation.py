"""What each of the user's columns adds to a row's prediction."""

from functools import partial
from math import inf
from typing import Any

import numpy as np
import pandas as pd

from metacleo.errors import MetaCLEOError
from metacleo.runtime.predictor import Answers, Predictor
from metacleo.runtime.reasons.background import Mixer
from metacleo.runtime.reasons.leading import reasons_in_words
from metacleo.runtime.reasons.shapley import Game
from metacleo.runtime.threads import map_in_threads
from metacleo.sources.frames import unique_names

_MOST_REASONS = 100
_STEPS_AT_ONCE = 4_000  # rows times backgrounds times columns
_CALLS_FOR_REASONS = 60_000  # rows that the graph answers, beyond the least that a row needs


def explain(predictor: Predictor, X: Any) -> pd.DataFrame:
    """`base`, then each column that the model uses. A row sums to its prediction."""
    frame = predictor.parser.frame_of(X)
    names = unique_names(["base", *predictor.parser.columns])
    return pd.DataFrame(_contributions(predictor, frame, inf), frame.index, names)


def reasons(predictor: Predictor, X: Any, count: int) -> pd.DataFrame:
    """For a few rows they are as exact as `explain`. For many they are a quicker estimate."""
    frame = predictor.parser.frame_of(X)
    values = _contributions(predictor, frame, _CALLS_FOR_REASONS / len(frame))[:, 1:]
    contributions = pd.DataFrame(values, columns=predictor.parser.columns)
    return reasons_in_words(
        frame, contributions, min(count, _MOST_REASONS), not len(predictor.classes)
    )


def with_reasons(
    predictions: pd.DataFrame, predictor: Predictor, X: Any, count: int
) -> pd.DataFrame:
    if count < 0:
        raise MetaCLEOError(f"The number of reasons is {count}, but cannot be negative.")
    if not count:
        return predictions
    worded = reasons(predictor, X, count).set_axis(predictions.index)
    return pd.concat([predictions, worded], axis=1)


def _contributions(predictor: Predictor, frame: pd.DataFrame, most_calls: float) -> np.ndarray:
    if predictor.background is None:
        raise MetaCLEOError("This model is too old to give reasons: `metacleo retrain` renews it.")
    starts = predictor.answers_of(predictor.background.rows(predictor.parser), recalls=False)
    step = max(1, _STEPS_AT_ONCE // (len(starts.predicted) * len(predictor.parser.columns)))
    batches = (frame.iloc[start : start + step] for start in range(0, len(frame), step))
    explained = partial(_of_batch, predictor, starts, most_calls)
    return np.vstack(list(map_in_threads(explained, batches, predictor.n_jobs)))


def _of_batch(
    predictor: Predictor, starts: Answers, most_calls: float, frame: pd.DataFrame
) -> np.ndarray:
    assert predictor.background
    rows, is_amount = predictor.parser.parse(frame), not len(predictor.classes)
    mixer, answers = Mixer(predictor.parser, rows, predictor.background), predictor.answers_of(rows)
    positive = predictor.positive
    about = answers.predicted if positive is None else np.full(len(frame), positive)

    def explained(answers: Answers, of_rows: np.ndarray | slice) -> np.ndarray:
        if is_amount:
            return answers.predicted
        return answers.probabilities[np.arange(len(answers.predicted)), about[of_rows]]

    def mixed(of_rows: np.ndarray, backgrounds: np.ndarray, masks: np.ndarray) -> np.ndarray:
        made_up = mixer.mixed(of_rows, backgrounds, masks)
        return explained(predictor.answers_of(made_up, recalls=False), of_rows)

    first = (
        np.tile(starts.predicted, (len(frame), 1)) if is_amount else starts.probabilities.T[about]
    )
    base = first.mean(axis=1, keepdims=True, dtype=float)
    values = Game(mixed, mixer.differs(), first, not is_amount).shapley(most_calls)
    if predictor.lookup:  # a row is a copy by all of its columns together
        recalled = explained(answers, slice(None)) - base[:, 0] - values.sum(axis=1)
        values += np.where(np.abs(recalled) > 1e-6, recalled, 0)[:, None] / values.shape[1]
    return np.hstack([base, values])
