import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from metacleo.checks.task import prepare_task
from metacleo.ensembles.trimming import without_idle
from metacleo.metalearning.planning.core import core_of
from metacleo.metalearning.traits import shared_traits
from metacleo.repository.seed import SeedRepository
from metacleo.training import refitting
from metacleo.training.deadline import Deadline
from metacleo.training.validation import FitLimits, Validation
from metacleo.training.workers import workers
from tests.samples import customers, fitted, recipe_of

MEMBERS = recipe_of("lda", "extra_trees").members


def final_counts(rows, seconds=60, splits=None, **options):
    with workers(1) as executor:
        validation = Validation(
            prepare_task(*customers(rows), **options), 0, executor, Deadline(seconds), splits
        )
        validation.add(dict.fromkeys(MEMBERS, FitLimits()))
        averaged = refitting.averaged_members(validation, MEMBERS)
        models = refitting.final_models(validation, MEMBERS, averaged)
    nodes = sum(model.handle.nodes for of_member in models.values() for model in of_member)
    return [sum(model.weight for model in models[member]) for member in MEMBERS], nodes


def test_fold_models_are_averaged_only_where_the_folds_are_shuffled():
    assert final_counts(400)[0] == [5, 5]
    assert final_counts(400, seconds=240)[0] == [8, 8]  # a refit that counts thrice
    assert final_counts(400, time="joined")[0] == [1, 1]
    assert final_counts(400, splits=[(np.arange(300), np.arange(300, 400))])[0] == [1, 1]
    assert final_counts(15_000, time=None)[0] == [4, 4]  # two folds, and a refit that counts twice


def test_trees_are_refitted_or_dropped_to_stay_within_the_nodes(monkeypatch):
    limit = final_counts(400)[1] // 2
    monkeypatch.setattr(refitting, "_MOST_NODES", limit)
    counts, nodes = final_counts(400)
    assert (counts, 0 < nodes <= limit) == ([5, 1], True)
    monkeypatch.setattr(refitting, "_MOST_NODES", 100)
    _, model = fitted(*customers(400), recipe_of("lda", "extra_trees"))
    assert [member.learner for member in model.ensemble_.recipe.members] == ["lda"]


def test_a_rare_class_gets_the_core_and_neighbours_in_plain_words():
    pool = SeedRepository().pool_for("classification")
    fit, model = fitted(*customers(300, share=0.08))
    core = {one.member for one in core_of(pool, fit.diagnostics.members.shape, 60)}
    assert len(core) == 9
    assert core <= set(fit.diagnostics.members.members)
    assert not model.neighbors_.reason.str.contains("_").any()


def test_only_shared_traits_are_named():
    one = {"nr_inst": 300, "nr_attr": 20, "nr_cat": 15, "nr_class": 2, "C1": 0.6}
    assert shared_traits(one, one) == "few rows, a rare class, mostly categories"
    assert shared_traits(one, one | {"nr_inst": 50_000, "nr_cat": 0}) == "a rare class, two classes"


def test_a_tall_table_keeps_only_the_members_that_matter():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 4))
    y = X[:, 0] * X[:, 1] + X[:, 2] + rng.logistic(0, 0.3, len(X)) > 0
    recipe = recipe_of("bernoulli_nb", "qda", "lda", fusion="spread_weights")
    with workers(1) as executor:
        validation = Validation(prepare_task(X, y), 0, executor, Deadline(60))
        validation.add(dict.fromkeys(recipe.members, FitLimits()))
    assert [member.learner for member in without_idle(recipe, validation).members] == ["qda"]


def test_thousands_of_rows_get_a_second_layer_unless_the_metric_is_accuracy():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(9000, 3))
    risk = X[:, 0] * X[:, 1] + X[:, 2]
    y = risk + rng.logistic(0, 0.5, len(X)) > 0
    _, model = fitted(X[:4000], y[:4000], metric="roc_auc")
    assert model.ensemble_.recipe.fusion == "signed_stacking"
    auc = roc_auc_score(y[4000:], model.predict_proba(X[4000:])[:, 1])
    assert auc > roc_auc_score(y[4000:], risk[4000:]) - 0.005
    assert model.score_ == pytest.approx(auc, abs=0.02)
    _, model = fitted(X[:4000], y[:4000], metric="accuracy")
    assert "stacked" not in set(model.leaderboard_.candidate)
