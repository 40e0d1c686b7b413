"""Gradient-boosted trees: LightGBM and CatBoost."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from metacleo.learners.definition import BOTH_TASKS, TREE_VIEWS, Learner, Lesson, Range
from metacleo.learners.machine import load_lightgbm
from metacleo.learners.rounds import Rounds
from metacleo.learners.tree_models import CatBoost, LightGBM, answers_of

_FIRST_CHECKPOINT = 12


def _most_rounds(lesson: Lesson, of_two_classes: int) -> int:
    """A round's cost grows with the classes, and other learners do better on very many."""
    return max(30, 2 * of_two_classes // max(2, lesson.n_classes))


def _column_share(lesson: Lesson, wanted: float) -> float:
    """A round costs columns times classes, so wide, many-class tables try fewer columns."""
    width = lesson.X.shape[1]
    tried = min(wanted * width, max(12, 600 / lesson.n_classes))
    return min(1.0, max(tried, 4) / width)  # with fewer than four, a tree sees no interactions


def _fit_lightgbm(
    lesson: Lesson, *, min_data_in_leaf: int, most_rounds: int, **params: Any
) -> LightGBM:
    lightgbm = load_lightgbm()
    rows, rounds = len(lesson.y), lesson.rounds
    objective = {1: "l2", 2: "binary"}.get(lesson.n_classes, "multiclass")
    params |= {
        "objective": objective,
        "num_class": lesson.n_classes if objective == "multiclass" else 1,
        "min_data_in_leaf": max(1, min(min_data_in_leaf, rows // (4 * lesson.n_classes))),
        # Small tables pay for bins, not rows.
        "max_bin": int(np.clip(rows // (6 if lesson.of_amounts else 16), 31, 255)),
        "feature_fraction": _column_share(lesson, params["feature_fraction"]),
        "max_delta_step": 0 if lesson.of_amounts else 4.0,  # or rare classes take wild steps
        "bagging_freq": 1,
        "force_row_wise": True,
        "num_threads": 1,
        "seed": lesson.seed,
        "verbosity": -1,
    }
    if lesson.directions is not None:
        params["monotone_constraints"] = lesson.directions.tolist()
    data = lightgbm.Dataset(
        lesson.X,
        lesson.y,
        weight=lesson.weights,
        categorical_feature=lesson.categorical,
        params=params | {"feature_pre_filter": False},
    )
    booster = lightgbm.Booster(params, data)
    scores, scored = np.zeros(()), 0
    for count in rounds.checkpoints(_FIRST_CHECKPOINT, _most_rounds(lesson, most_rounds)):
        for _ in rounds.each_until(count):
            booster.update()
        if rounds.validation is not None:
            if booster.current_iteration() > scored:
                added = booster.predict(rounds.validation, scored, raw_score=True, num_threads=1)
                scores = scores + added
                scored = booster.current_iteration()
            rounds.record(answers_of(scores, lesson.of_amounts))
    for _ in range(booster.current_iteration() - (rounds.best or rounds.done)):
        booster.rollback_one_iter()
    return LightGBM(booster.free_dataset(), lesson.of_amounts)


@dataclass
class _CatBoostDeadline:
    rounds: Rounds

    def after_iteration(self, info: Any) -> bool:
        return not self.rounds.out_of_time()


def _fit_catboost(lesson: Lesson, *, most_rounds: int, **params: Any) -> CatBoost:
    """CatBoost cannot be stepped: it stops by itself, and its checkpoints are read afterwards."""
    import catboost

    rounds = lesson.rounds
    params |= {
        "loss_function": {1: "RMSE", 2: "Logloss"}.get(lesson.n_classes, "MultiClass"),
        "border_count": int(np.clip(len(lesson.y) // (8 if lesson.of_amounts else 32), 24, 128)),
        "boost_from_average": False,  # its checkpoints add up without a start
        "rsm": _column_share(lesson, params["rsm"]),
        "leaf_estimation_iterations": 1,
        "bootstrap_type": "No",
        "random_seed": lesson.seed,
        "thread_count": 1,
        "allow_writing_files": False,
        "logging_level": "Silent",
    }
    data = catboost.Pool(lesson.X, lesson.y, weight=lesson.weights, thread_count=1)
    callbacks = [_CatBoostDeadline(rounds)]
    if rounds.validation is None:
        booster = catboost.CatBoost(params | {"iterations": rounds.fixed})
        rounds.done = booster.fit(data, callbacks=callbacks).tree_count_
        return CatBoost(booster, lesson.of_amounts)
    known = (rounds.validation_y >= 0) | lesson.of_amounts
    watched = catboost.Pool(rounds.validation[known], rounds.validation_y[known], thread_count=1)
    booster = catboost.CatBoost(params | {"iterations": _most_rounds(lesson, most_rounds)})
    booster.fit(
        data, eval_set=watched, early_stopping_rounds=30, use_best_model=False, callbacks=callbacks
    )
    validation, scores = catboost.Pool(rounds.validation, thread_count=1), 0.0
    for count in rounds.checkpoints(_FIRST_CHECKPOINT, booster.tree_count_):
        scores += booster.predict(validation, "RawFormulaVal", rounds.done, count, thread_count=1)
        rounds.done = count
        rounds.record(answers_of(np.asarray(scores), lesson.of_amounts))
    booster.shrink(rounds.best)
    return CatBoost(booster, lesson.of_amounts)


LIGHTGBM = Learner(
    _fit_lightgbm,
    {
        "learning_rate": Range(0.03, 0.4, log=True, default=0.1, bounds=(1e-4, 2.0)),
        "num_leaves": Range(2, 256, log=True, default=20, bounds=(2, 4096)),
        "min_data_in_leaf": Range(2, 60, log=True, default=10, bounds=(1, 10_000)),
        "feature_fraction": Range(0.1, 1.0, default=0.6, bounds=(0.01, 1.0)),
        "bagging_fraction": Range(0.5, 1.0, default=0.8, bounds=(0.05, 1.0)),
        "lambda_l2": Range(0.01, 30.0, log=True, default=0.5, bounds=(0, 1e4)),
        "extra_trees": (False, True),
        "most_rounds": Range(1200, 2400, log=True, default=1200, bounds=(1, 100_000)),
    },
    ("native", *TREE_VIEWS, "worded"),
    obeys_directions=True,
    tasks=BOTH_TASKS,
)

CATBOOST = Learner(
    _fit_catboost,
    {
        "learning_rate": Range(0.04, 0.4, log=True, default=0.1, bounds=(1e-4, 2.0)),
        "depth": Range(3, 8, default=6, bounds=(1, 10)),
        "l2_leaf_reg": Range(0.3, 20.0, log=True, default=2.0, bounds=(0, 1e4)),
        "rsm": Range(0.1, 1.0, default=0.6, bounds=(0.01, 1.0)),
        "random_strength": Range(0.1, 5.0, log=True, default=0.7, bounds=(0, 100)),
        "most_rounds": Range(700, 1400, log=True, default=700, bounds=(1, 100_000)),
    },
    TREE_VIEWS,
    tasks=BOTH_TASKS,
)
