"""The graph gives the probabilities of the libraries that did the fitting."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import discriminant_analysis, linear_model, naive_bayes, neighbors, svm
from sklearn.ensemble import RandomForestRegressor

from metacleo.ensembles.fusion import FUSIONS
from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.winners.compiling import compile_predictor
from metacleo.graph.operations import NUMPY
from metacleo.graph.tracer import Tracer
from metacleo.learners.array_models import GaussianBayes, Linear, Neighbors, Quadratic
from metacleo.learners.catalogue import LEARNERS, learners_for
from metacleo.learners.definition import DENSE_VIEWS, TREE_VIEWS, Range
from metacleo.learners.member import Member
from metacleo.learners.tree_models import Forest
from metacleo.runtime.graph import Stage
from tests.samples import customers, fitted, recipe_of

SEEDS = st.integers(0, 10_000)


def tables(seed, classes):
    """New rows have gaps where training had none, unseen categories and wild numbers."""
    X, y = customers(150, seed)
    rng = np.random.default_rng(seed)
    y = (
        y.where(rng.random(len(y)) < 0.7, rng.integers(classes - 2, size=len(y)).astype(str))
        if classes > 2
        else y
    )
    new = pd.concat([customers(60, seed + 1)[0], X[:20]], ignore_index=True)
    new = new.mask(rng.random(new.shape) < 0.1)
    new.loc[:5, ["plan", "town"]] = "never seen"
    new.loc[6:8, "income"] = [np.inf, 1e300, -1e300]
    return X, y, new


def check(recipe, seed, classes):
    """numpy runs a fold's ensemble, and there each tree model is asked through its library."""
    X, y, new = tables(seed, classes)
    diagnostics = fitted(X, y, recipe, n_jobs=1, stored_rows=recipe.stores_rows)[0].diagnostics
    ensemble, task = diagnostics.fold_ensemble, diagnostics.task
    assert {m.learner for m in ensemble.recipe.members} <= {m.learner for m in recipe.members}
    expected = ensemble.forward(NUMPY, task.schema.parse(new))
    answers = compile_predictor(task.schema, task.target.names, ensemble).answers(new)
    np.testing.assert_allclose(answers.probabilities, expected, atol=1e-4)
    np.testing.assert_array_equal(answers.predicted, ensemble.rule(answers.probabilities))


def any_member(learner, rng):
    definition, params = LEARNERS[learner], {}
    for name, space in definition.space.items():
        if isinstance(space, Range):
            value = rng.uniform(space.low, space.middle)
            params[name] = round(value) if space.whole else value
        else:
            params[name] = space[rng.integers(len(space))]
    return Member(learner=learner, view=str(rng.choice(definition.views)), params=params)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("learner", learners_for("classification"))
@settings(max_examples=2)
@given(seed=SEEDS)
def test_every_learner(learner, classes, seed):
    member = any_member(learner, np.random.default_rng(seed))
    check(Recipe(members=(member,), fusion="simple_average"), seed, classes)


@pytest.mark.parametrize(
    "member",
    [
        *(("lightgbm", view) for view in ("native", *TREE_VIEWS)),
        *(("logistic_regression", view) for view in DENSE_VIEWS),
        ("gradient_boosting", "components"),
        ("multinomial_nb", "unit"),
    ],
    ids=lambda member: member[1],
)
@settings(max_examples=3)
@given(seed=SEEDS, classes=st.sampled_from([2, 3]))
def test_every_view(member, seed, classes):
    check(recipe_of(member), seed, classes)


@pytest.mark.parametrize("shape", LEARNERS["kernel_ridge"].space["shape"])
def test_every_kernel(shape):
    member = Member(learner="kernel_ridge", view="standard", params={"shape": shape})
    check(Recipe(members=(member,), fusion="simple_average"), 0, 3)


@pytest.mark.parametrize("fusion", list(FUSIONS))
@settings(max_examples=3)
@given(seed=SEEDS, classes=st.sampled_from([2, 5]))
def test_every_fusion(fusion, seed, classes):
    check(recipe_of("lda", "decision_tree", "gaussian_nb", fusion=fusion), seed, classes)


def through_graph(step, X):
    xp = Tracer()
    graph, _ = xp.graph({"answer": step.forward(xp, xp.input("X", X[:2]))})
    return Stage(graph.SerializeToString()).run(["answer"], {"X": X})[0]


def neighbours_of(knn):
    return Neighbors(knn._fit_X, knn._y, knn.n_neighbors, knn.weights == "distance")


@pytest.mark.parametrize(
    ("estimator", "keep"),
    [
        (linear_model.LogisticRegression(), Linear.of),
        (linear_model.SGDClassifier(random_state=0), Linear.of),
        (svm.LinearSVC(), Linear.of),
        (discriminant_analysis.LinearDiscriminantAnalysis("lsqr", 0.1), Linear.of),
        (discriminant_analysis.QuadraticDiscriminantAnalysis(solver="eigen"), Quadratic.of),
        (naive_bayes.BernoulliNB(binarize=0.5), Linear.of_bernoulli),
        (naive_bayes.MultinomialNB(), Linear.of_multinomial),
        (naive_bayes.GaussianNB(), GaussianBayes.of),
        (neighbors.KNeighborsClassifier(3), neighbours_of),
        (neighbors.KNeighborsClassifier(9, weights="distance"), neighbours_of),
    ],
    ids=lambda one: type(one).__name__,
)
@settings(max_examples=4)
@given(seed=SEEDS, classes=st.integers(2, 4))
def test_a_model_kept_as_arrays_answers_as_scikit_learn_does(estimator, keep, seed, classes):
    X = np.random.default_rng(seed).random((160, 4))
    estimator.fit(X[:120], (X[:120, 0] * classes).astype(int))
    if hasattr(estimator, "predict_proba"):
        expected = estimator.predict_proba(X[120:])
    else:
        scores = estimator.decision_function(X[120:])
        expected = softmax(np.c_[0 * scores, scores] if classes == 2 else scores, axis=1)
    np.testing.assert_allclose(through_graph(keep(estimator), X[120:]), expected, atol=1e-8)


def test_lightgbms_sets_of_categories():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"shop": rng.choice([f"s{n}" for n in range(60)], 9000), "x": rng.random(9000)}
    )
    y = (X.shop.map(lambda shop: int(shop[1:]) % 3 == 0) ^ (X.x > 0.8)) | (rng.random(9000) < 0.1)
    diagnostics = fitted(X, y, recipe_of(("lightgbm", "native")))[0].diagnostics
    ensemble, task = diagnostics.fold_ensemble, diagnostics.task
    assert any(tree.categories for tree in ensemble.models[0][0].handle.load().trees().trees)
    new = X[:300].assign(shop=["new", None, *X.shop[2:300]])
    answers = compile_predictor(task.schema, task.target.names, ensemble).answers(new)
    np.testing.assert_allclose(
        answers.probabilities, ensemble.forward(NUMPY, task.schema.parse(new))
    )


def test_a_texts_topics_agree_to_the_last_bit():
    X, y = customers(200)
    X = X.assign(remark=X.town + " pays for " + X.age.astype(str), note=X.town + " is in " + X.plan)
    fit, _ = fitted(X, y, recipe_of("lda"))
    schema = fit.diagnostics.task.schema
    assert len(schema.parser.text_columns) == 2
    for rows in (X, X[:1], X[:1].assign(remark=None, note="")):
        expected = schema.parse(rows).numbers
        np.testing.assert_array_equal(fit.winner.predictor.features(rows).numbers, expected)


def test_a_row_keeps_its_answer_among_many_that_are_sorted_for_speed():
    X, y = customers(300)
    X = X.assign(remark=X.town + " pays for " + X.age.astype(str))
    model = fitted(X, y, recipe_of("lightgbm", "lda"), allow_unseen=True)[1]
    rows = np.random.default_rng(0).integers(len(X), size=3000)
    np.testing.assert_allclose(model.predict_proba(X.iloc[rows]), model.predict_proba(X)[rows])


@pytest.mark.parametrize("leaves", [2, 9, 12])
def test_small_trees_agree_at_their_thresholds_and_on_gaps(leaves):
    rng = np.random.default_rng(0)
    X = rng.integers(-3, 4, (400, 3)).astype(np.float32) / 10
    X[rng.random(X.shape) < 0.2] = np.nan
    y = np.nan_to_num(X, nan=0.25).sum(axis=1) + np.isnan(X[:, 0])
    forest = RandomForestRegressor(20, max_leaf_nodes=leaves, random_state=0).fit(X, y)
    cuts = np.concatenate([tree.tree_.threshold for tree in forest]).clip(-9, 9).astype(np.float32)
    values = np.r_[cuts, np.nextafter(cuts, 10), np.nextafter(cuts, -10), [np.nan] * len(cuts)]
    new = rng.choice(values, (3000, 3)).astype(np.float32)
    answers = through_graph(Forest(forest, of_amounts=True), new)
    np.testing.assert_allclose(answers[:, 0], forest.predict(new), atol=1e-12)
