import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy.special import ndtri
from sklearn.datasets import make_blobs
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from metacleo.ensembles.estimator import RecipeClassifier
from metacleo.ensembles.recipe import Recipe
from metacleo.graph.operations import NUMPY, softmax
from metacleo.learners.catalogue import LEARNERS, learners_for
from metacleo.learners.definition import DENSE_VIEWS, TREE_VIEWS, Lesson
from metacleo.learners.kernels import Kernel, solve_exactly, solve_on_centres, typical_distance
from metacleo.learners.member import Member
from metacleo.learners.rounds import Rounds
from metacleo.learners.views.scaling import NormalScores
from metacleo.training.workers import one_native_thread
from tests.samples import customers

MEMBERS = [
    *((learner, None) for learner in learners_for("classification")),
    *(("lightgbm", view) for view in TREE_VIEWS),
    *(("logistic_regression", view) for view in DENSE_VIEWS),
]


def alone(learner, view=None):
    recipe = Recipe(members=(Member.middle(learner, view),), fusion="simple_average")
    return RecipeClassifier(recipe.model_dump(mode="json"), n_jobs=1)


@pytest.mark.parametrize(("learner", "view"), MEMBERS)
def test_learns_and_copes_with_gaps_and_unseen_values(learner, view):
    X, y = customers()
    new, truth = customers(seed=1)
    new.loc[0, ["plan", "town"]] = "never seen"
    new.loc[1] = None
    new.loc[2, "age"] = np.inf
    new.loc[3, "income"] = 1e300
    model = alone(learner, view).fit(X, y)
    probabilities = model.predict_proba(new)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert roc_auc_score(truth == "stays", probabilities[:, 1]) > 0.6  # 3 sd above chance
    np.testing.assert_allclose(model.predict_proba(new[7:8]), probabilities[7:8], atol=1e-9)


@pytest.mark.parametrize("learner", learners_for("classification"))
def test_keeps_a_column_for_a_class_of_one_row(learner):
    X, y = customers(60)
    y[0] = "moved"
    assert alone(learner).fit(X, y).predict_proba(X).shape == (60, 3)


def test_a_category_is_not_encoded_with_its_own_label():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": rng.integers(0, 120, 900).astype(str), "x": rng.normal(size=900)})
    y = X.x + rng.normal(0, 0.3, 900) > 0
    new = pd.DataFrame({"shop": X.shop, "x": rng.normal(size=900)})
    assert alone("lightgbm", "encoded").fit(X, y).score(new, new.x > 0) > 0.93


def test_a_very_wide_table_keeps_its_telling_column():
    X = np.random.default_rng(0).normal(size=(160, 1500))
    y = X[:, 1400] + 0.4 * X[:, 3] > 0
    assert alone("decision_tree").fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.75


def test_kernel_solvers_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    X, ridges, kernel = rng.normal(size=(450, 3)) / 2, np.full(450, 0.5), Kernel("gaussian")
    targets = np.sin(3 * X[:, :2])
    expected = KernelRidge(0.5, kernel="rbf", gamma=1).fit(X, targets)
    np.testing.assert_allclose(
        solve_exactly(kernel, X, ridges, targets), expected.dual_coef_, atol=1e-7
    )
    coefficients = solve_on_centres(kernel, X, X[:250], ridges, targets)
    approximate = rbf_kernel(X, X[:250], gamma=1) @ coefficients
    assert np.abs(approximate - expected.predict(X)).mean() < 0.005


@pytest.mark.parametrize(
    "change",
    [
        {"learner": "os.system"},
        {"view": "sideways"},
        {"params": {"C": 1e12}},
        {"params": {"C": "1"}},
        {"params": {"C": 1.0, "n_jobs": 99}},
    ],
)
def test_a_recipe_with_an_unknown_name_or_absurd_parameter_is_refused(change):
    member = Member.middle("logistic_regression").model_dump()
    Recipe.model_validate({"members": [member], "fusion": "knn"})
    with pytest.raises(ValidationError):
        Recipe.model_validate({"members": [member | change], "fusion": "knn"})


@pytest.mark.parametrize("classes", [2, 5])
def test_the_svm_predicts_as_libsvm_does(classes):
    X, y = make_blobs(200, centers=classes, cluster_std=3, random_state=0)
    X = X.astype(np.float32)
    lesson = Lesson(X[:150], y[:150], np.ones(150), classes, [], 0, None)
    ours = LEARNERS["rbf_svm"].fit(lesson, C=3.0, bandwidth=0.5).forward(NUMPY, X)
    theirs = SVC(C=3, gamma=(0.5 * typical_distance(X[:150])) ** -2).fit(X[:150], y[:150])
    np.testing.assert_allclose(ours, softmax(theirs.decision_function(X)), atol=1e-8)


def test_a_recipe_may_lack_a_parameter_or_leave_its_tuning_range():
    member = {"learner": "lightgbm", "view": "ordinal", "params": {"learning_rate": 0.6}}
    assert LEARNERS["lightgbm"].space["learning_rate"].high < 0.6
    model = RecipeClassifier({"members": [member], "fusion": "simple_average"}).fit(*customers())
    assert model.score(*customers(seed=1)) > 0.75


def test_the_normal_scores_are_scipys():
    ranks = np.linspace(0.5, 127.5, 999, dtype=np.float32)[:, None] / 128
    np.testing.assert_allclose(NormalScores().forward(NUMPY, None, ranks), ndtri(ranks), rtol=2e-7)


@one_native_thread()
def test_a_gaussian_process_finds_the_column_that_matters():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 8)).astype(np.float32)
    y = np.sin(3 * X[:, 0]).astype(float)
    lesson = Lesson(X[:300], y[:300], np.ones(300), 1, [], 0, Rounds(), min_rows=5)
    model = LEARNERS["gaussian_process"].fit(lesson, rows=300, centres=200, shape="matern")
    assert model.scale[0] < model.scale[1:].min() / 5
    assert np.abs(model.forward(NUMPY, X[300:])[:, 0] - y[300:]).mean() < 0.05


@one_native_thread()
def test_an_embedding_lets_a_small_network_follow_fine_waves():
    X = np.random.default_rng(0).normal(size=(1500, 2)).astype(np.float32)
    y = np.sin(9 * X[:, 0]).astype(float)

    def error(frequency):
        lesson = Lesson(X, y, np.ones(1500), 1, [], 0, Rounds(fixed=30))
        settings = LEARNERS["mlp"].with_defaults({"width": 16, "input_noise": 0.0})
        model = LEARNERS["mlp"].fit(lesson, **settings | {"frequency": frequency})
        return np.square(model.forward(NUMPY, X)[:, 0] - y).mean()

    assert error(4.0) < 0.1 * error(0.0)


@one_native_thread()
def test_dropout_keeps_a_network_from_learning_noise_by_heart():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2200, 20)).astype(np.float32)
    y = X[:, 0] + rng.normal(size=2200)

    def error(dropout):
        lesson = Lesson(X[:200], y[:200], np.ones(200), 1, [], 0, Rounds(fixed=12))
        settings = LEARNERS["mlp"].with_defaults({"input_noise": 0.0, "dropout": dropout})
        model = LEARNERS["mlp"].fit(lesson, **settings)
        return np.square(model.forward(NUMPY, X[200:])[:, 0] - X[200:, 0]).mean()

    assert error(0.7) < 0.7 * error(0.0)
