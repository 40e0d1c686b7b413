"""The learners that scikit-learn provides."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn import discriminant_analysis, ensemble, linear_model, naive_bayes, svm, tree
from sklearn.utils.validation import has_fit_parameter

from metacleo.columns.five_rows import smoothed
from metacleo.learners.array_models import GaussianBayes, Linear, Neighbors, Quadratic
from metacleo.learners.definition import (
    BOTH_TASKS,
    DENSE_VIEWS,
    TREE_VIEWS,
    Learner,
    Lesson,
    Range,
    Step,
)
from metacleo.learners.signs import fit_with_signs
from metacleo.learners.tree_models import AdaBoost, Forest, HistogramBoosting

Keep = Callable[[Any], Step]  # what is kept of a fitted estimator


def _fit(make: Callable[..., Any], keep: Keep, lesson: Lesson, **params: Any) -> Step:
    estimator = make(**params)
    if hasattr(estimator, "random_state"):
        estimator.random_state = lesson.seed
    weighted = np.ptp(lesson.weights) > 0 and has_fit_parameter(estimator, "sample_weight")
    weights = {"sample_weight": lesson.weights} if weighted else {}
    return keep(estimator.fit(lesson.X, lesson.y, **weights))


def _fitting(make: Callable[..., Any], keep: Keep, **fixed: Any) -> Callable[..., Step]:
    return partial(_fit, make, keep, **fixed)


def _linear(make: Callable[..., Any], **fixed: Any) -> Callable[..., Step]:
    return partial(fit_with_signs, _fitting(make, Linear.of, **fixed))


def _adaboost(max_depth: int, **params: Any) -> Any:
    stump = tree.DecisionTreeClassifier(max_depth=max_depth, max_features="sqrt")
    return ensemble.AdaBoostClassifier(stump, **params)


def _fit_trees(classifier: Any, regressor: Any, lesson: Lesson, **params: Any) -> Step:
    if not lesson.of_amounts:
        return _fit(classifier, Forest, lesson, **params)
    del params["criterion"]
    # A small leaf would otherwise hold one row's label.
    lesson = replace(
        lesson, y=smoothed(lesson.y[:, None], min(lesson.min_rows, len(lesson.y)))[:, 0]
    )
    return _fit(regressor, partial(Forest, of_amounts=True), lesson, **params)


def _fit_forest(
    classifier: Any, regressor: Any, lesson: Lesson, *, max_features: float, **params: Any
) -> Step:
    """`max_features` is an exponent of the width: 0.5 is the usual square root."""
    tried = max(1, round(lesson.X.shape[1] ** max_features))
    # Every node holds a value per class, so tall tables need a bound on the nodes.
    leaves = max(params.pop("min_samples_leaf"), len(lesson.y) * lesson.n_classes // 400_000)
    params |= {"max_features": tried, "min_samples_leaf": leaves}
    return _fit_trees(classifier, regressor, lesson, **params)


def _fit_knn(lesson: Lesson, *, n_neighbors: int, weights: str) -> Step:
    # A trace of noise settles ties between neighbours the same way in every batch.
    noise = np.random.default_rng(lesson.seed).normal(0, 1e-3, lesson.X.shape)
    count = min(n_neighbors, len(lesson.y))
    return Neighbors(lesson.X + noise, lesson.y, count, by_distance=weights == "distance")


def _fit_discriminant(make: Any, keep: Keep, lesson: Lesson, **params: Any) -> Step:
    # Each row is given twice, a little apart, so that a one-row class has a covariance too.
    noise = np.random.default_rng(lesson.seed).normal(0, 1e-2, lesson.X.shape)
    rows = np.concatenate([lesson.X + noise, lesson.X - noise])
    return keep(make(**params).fit(rows, np.tile(lesson.y, 2)))


_FOREST_SPACE: dict[str, Any] = {
    "n_estimators": Range(24, 300, log=True, default=80, bounds=(1, 2000)),
    "max_features": Range(0.3, 1.0, default=0.7, bounds=(0, 1.0)),
    "min_samples_leaf": Range(1, 20, log=True, default=4, bounds=(1, 10_000)),
    "criterion": ("gini", "entropy"),
}

CLASSIC_LEARNERS = {
    "adaboost": Learner(
        _fitting(_adaboost, AdaBoost),
        {
            "n_estimators": Range(20, 200, log=True, default=60, bounds=(1, 2000)),
            "learning_rate": Range(0.05, 1.5, log=True, default=0.3, bounds=(1e-4, 2.0)),
            "max_depth": Range(1, 8, default=4, bounds=(1, 100)),
        },
        ("quantile", "components"),
        max_rows=50_000,
    ),
    "bernoulli_nb": Learner(
        _fitting(naive_bayes.BernoulliNB, Linear.of_bernoulli, binarize=0.5),
        {"alpha": Range(0.01, 30.0, log=True, default=0.5, bounds=(1e-9, 1e4))},
        ("unit",),
        keeps_class_means=True,
    ),
    "gaussian_nb": Learner(
        _fitting(naive_bayes.GaussianNB, GaussianBayes.of),
        {"var_smoothing": Range(1e-6, 1.0, log=True, default=0.001, bounds=(1e-9, 100))},
        DENSE_VIEWS,
        keeps_class_means=True,
    ),
    "multinomial_nb": Learner(
        _fitting(naive_bayes.MultinomialNB, Linear.of_multinomial),
        {"alpha": Range(0.01, 30.0, log=True, default=0.5, bounds=(1e-9, 1e4))},
        ("unit",),
        keeps_class_means=True,
    ),
    "decision_tree": Learner(
        partial(_fit_trees, tree.DecisionTreeClassifier, tree.DecisionTreeRegressor),
        {
            "max_depth": Range(2, 30, log=True, default=8, bounds=(1, 100)),
            "min_samples_leaf": Range(1, 50, log=True, default=7, bounds=(1, 10_000)),
            "criterion": ("gini", "entropy"),
        },
        TREE_VIEWS,
        max_rows=200_000,
        tasks=BOTH_TASKS,
    ),
    "extra_trees": Learner(
        partial(_fit_forest, ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor),
        _FOREST_SPACE,
        TREE_VIEWS,
        max_rows=100_000,
        tasks=BOTH_TASKS,
    ),
    "random_forest": Learner(
        partial(_fit_forest, ensemble.RandomForestClassifier, ensemble.RandomForestRegressor),
        _FOREST_SPACE,
        TREE_VIEWS,
        max_rows=100_000,
        tasks=BOTH_TASKS,
    ),
    "gradient_boosting": Learner(
        # Its own early stopping would split rows without regard to groups and time.
        _fitting(
            ensemble.HistGradientBoostingClassifier,
            HistogramBoosting,
            early_stopping=False,
            max_bins=63,
        ),
        {
            "max_iter": Range(15, 200, log=True, default=50, bounds=(1, 2000)),
            "learning_rate": Range(0.03, 0.4, log=True, default=0.1, bounds=(1e-4, 2.0)),
            "max_leaf_nodes": Range(3, 64, log=True, default=10, bounds=(2, 1024)),
            "l2_regularization": Range(0.1, 30.0, log=True, default=2.0, bounds=(0, 1e4)),
        },
        ("quantile", "components"),
    ),
    "knn": Learner(
        _fit_knn,
        {
            "n_neighbors": Range(1, 100, log=True, default=10, bounds=(1, 1000)),
            "weights": ("uniform", "distance"),
        },
        DENSE_VIEWS,
        stores_rows=True,
        max_rows=50_000,
    ),
    "lda": Learner(
        partial(
            _fit_discriminant,
            discriminant_analysis.LinearDiscriminantAnalysis,
            Linear.of,
            solver="lsqr",
        ),
        {"shrinkage": Range(1e-4, 1.0, log=True, default=0.01, bounds=(1e-6, 1.0))},
        ("whitened",),
        keeps_class_means=True,
        max_rows=100_000,
    ),
    "qda": Learner(
        partial(
            _fit_discriminant,
            discriminant_analysis.QuadraticDiscriminantAnalysis,
            Quadratic.of,
            solver="eigen",
            tol=0.0,
        ),
        {"shrinkage": Range(1e-3, 1.0, log=True, default=0.03, bounds=(1e-6, 1.0))},
        ("whitened", "components"),
        keeps_class_means=True,
        max_rows=100_000,
    ),
    "linear_svm": Learner(
        _linear(svm.LinearSVC, dual=False, max_iter=30, tol=1e-2),
        {"C": Range(0.001, 30.0, log=True, default=0.2, bounds=(1e-6, 1e5))},
        DENSE_VIEWS,
        max_rows=50_000,
        obeys_directions=True,
    ),
    "sgd": Learner(
        _linear(linear_model.SGDClassifier, max_iter=15, average=True, loss="hinge"),
        {"alpha": Range(1e-5, 0.3, log=True, default=0.002, bounds=(1e-9, 1e4))},
        DENSE_VIEWS,
        max_rows=200_000,
        obeys_directions=True,
    ),
    "passive_aggressive": Learner(
        _linear(
            linear_model.SGDClassifier,
            max_iter=15,
            average=True,
            penalty=None,
            learning_rate="pa1",
        ),
        {"eta0": Range(1e-4, 1.0, log=True, default=0.01, bounds=(1e-6, 100))},
        DENSE_VIEWS,
        max_rows=200_000,
        obeys_directions=True,
    ),
    "logistic_regression": Learner(
        _linear(linear_model.LogisticRegression, max_iter=100, tol=3e-4),
        {"C": Range(0.003, 1000.0, log=True, default=2.0, bounds=(1e-6, 1e5))},
        DENSE_VIEWS,
        max_rows=200_000,
        obeys_directions=True,
    ),
}
