import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metacleo import MetaCLEOClassifier, MetaCLEOError
from metacleo.learners.catalogue import LEARNERS
from metacleo.training import validation
from metacleo.training.splitting import Splitter
from tests.samples import customers

NEW, TRUTH = customers(3000, seed=1)


def fit(X, y, sample_weight=None, **options):
    return MetaCLEOClassifier(**{"time_budget": 10} | options).fit(X, y, sample_weight)


def warning_kinds(model):
    return {warning["kind"] for warning in model.warnings_}


@pytest.fixture(scope="module")
def model():
    return fit(*customers())


def test_the_score_holds_on_new_rows(model):
    low, high = model.score_.interval
    assert model.score_.baseline == pytest.approx(0.6)
    assert model.score_.baseline < low < model.score(NEW, TRUTH) < high


def test_the_leaderboard_names_the_winner_and_where_candidates_came_from(model):
    board = model.leaderboard_
    assert board.winner.tolist() == [True] + [False] * (len(board) - 1)
    assert board.brier[1:].is_monotonic_increasing
    assert board.brier[0] < 1.05 * board.brier.min()  # it stays first unless clearly beaten
    assert set(board.task) == {None, model.neighbors_.task[0]}
    assert model.neighbors_.distance.is_monotonic_increasing


@given(st.integers(0, 1000))
def test_a_row_does_not_depend_on_its_batch_or_on_column_order(model, seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice(100, rng.integers(1, 8))
    part = NEW.iloc[rows][rng.permutation(NEW.columns)].assign(extra=1)
    whole = model.predict_proba(NEW[:100])
    np.testing.assert_allclose(model.predict_proba(part), whole[rows], atol=1e-9)


def test_a_reloaded_model_equals_the_one_in_memory(model):
    reloaded = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(reloaded.predict_proba(NEW), model.predict_proba(NEW))
    assert reloaded.score_.interval == model.score_.interval


def test_the_model_depends_on_neither_cores_nor_row_order(model):
    X, y = customers()
    again = fit(X[::-1], y[::-1], n_jobs=1)
    np.testing.assert_array_equal(again.predict_proba(NEW), model.predict_proba(NEW))


@pytest.mark.parametrize(
    "labels", [("no", "yes"), (False, True), (-1, 1), (0.0, 3.0), ("007", "=1+1")]
)
def test_labels_round_trip_in_value_and_type(labels):
    X, y = customers(80)
    predicted = fit(X, [labels[int(leaves)] for leaves in y == "leaves"], time_budget=3).predict(X)
    assert {(type(v), v) for v in predicted.tolist()} == {(type(v), v) for v in labels}


def test_a_shuffled_label_scores_at_chance():
    scores = []
    for seed in range(6):
        X, y = customers(200, seed, share=0.5)
        scores.append(fit(X, np.random.default_rng(seed).permutation(y)).score_)
    assert np.mean(scores) == pytest.approx(0.5, abs=0.04)


@settings(max_examples=6)
@given(st.integers(0, 1000), st.sampled_from([("group",), ("time",), ("group", "time")]))
def test_no_group_and_no_later_row_crosses_any_inner_split(seed, roles):
    X, y = customers(150, seed)
    X["household"] = np.random.default_rng(seed).integers(0, 40, len(X))
    seen, split = [], Splitter.split

    def watched(splitter, *arguments):
        splits = split(splitter, *arguments)
        seen.extend((splitter, known, held) for known, held in splits)
        return splits

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Splitter, "split", watched)
        fit(X, y, metric="f1", **{r: {"group": "household", "time": "joined"}[r] for r in roles})
    assert len({len(splitter.strata) for splitter, _, _ in seen}) > 1  # inner splits were seen too
    for splitter, known, held in seen:
        if "group" in roles:
            assert not set(splitter.groups[known]) & set(splitter.groups[held])
        if "time" in roles:
            assert splitter.times[known].max() <= splitter.times[held].min()


def test_recognising_an_entity_is_not_counted_as_skill():
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(80), 6)
    X = pd.DataFrame(rng.normal(size=(80, 4))[person] + rng.normal(0, 0.02, (480, 4)))
    y = rng.integers(0, 2, 80)[person]
    model = fit(X.assign(patient=[f"P{i}" for i in person]), y)
    assert "group" in warning_kinds(model)
    assert model.score_ < 0.68


def test_a_suspect_column_is_kept_and_the_score_without_it_is_shown():
    X, y = customers()
    refund = (y == "leaves") * 10 + np.random.default_rng(0).random(len(y))
    model = fit(X.assign(refund=refund), y)
    (warning,) = (w for w in model.warnings_ if w["kind"] == "leak")
    without = float(warning["message"].split("accuracy is ")[-1].split()[0])
    assert 0.7 < without < 0.9 < model.score_


def test_a_rare_class_changes_the_metric_and_is_found():
    model = fit(*customers(600, share=0.06))
    new, truth = customers(3000, seed=1, share=0.06)
    assert (model.score_.metric, model.score_.baseline) == ("balanced_accuracy", 0.5)
    assert np.mean(model.predict(new[truth == "leaves"]) == "leaves") > 0.7
    assert model.predict_proba(new)[:, 0].mean() == pytest.approx(0.06, abs=0.02)


def test_a_typo_in_a_label_changes_neither_metric_nor_rule():
    X, y = customers()
    y[5] = "stayz"
    model = fit(X, y)
    assert model.score_.metric == "accuracy"
    assert model.classes_.tolist() == ["leaves", "stays", "stayz"]
    assert "stayz" not in model.predict(NEW)


@pytest.mark.parametrize("metric", ["f1", "roc_auc", "average_precision", "log_loss"])
def test_every_metric_is_estimated_on_its_own_scale(metric):
    model = fit(*customers(), metric=metric)
    assert model.score_ == pytest.approx(model.winner_.evaluate(NEW, TRUTH)[metric], abs=0.07)


def test_cost_ratio_and_flag_share_set_the_threshold():
    costly = fit(*customers(), positive="Leaves", cost_ratio=4)
    flagged = costly.predict(NEW) == "leaves"
    np.testing.assert_array_equal(flagged, costly.predict_proba(NEW)[:, 0] >= 0.2)
    few = fit(*customers(1000), flag_share=0.1)
    assert np.mean(few.predict(NEW) == "leaves") == pytest.approx(0.1, abs=0.03)


def test_sample_weights_shift_the_probabilities(model):
    X, y = customers()
    weighted = fit(X, y, np.where(y == "leaves", 4.5, 1))
    assert weighted.predict_proba(NEW)[:, 0].mean() > model.predict_proba(NEW)[:, 0].mean() + 0.1


def test_nearest_retrains_the_top_ensembles_of_one_task_fitting_each_member_once(monkeypatch):
    fits, fit_fold = [], validation.fit_fold
    monkeypatch.setattr(
        validation,
        "fit_fold",
        lambda *given, **more: fits.append(given[2]) or fit_fold(*given, **more),
    )
    model = fit(*customers(120), strategy="nearest", top_h=3, ranking="accuracy", time_budget=60)
    board = model.leaderboard_
    assert board.task.tolist() == [model.neighbors_.task[0]] * 3
    assert (board.members == board.fitted_members).all()
    assert board.score.is_monotonic_decreasing
    assert len(fits) == 5 * len(set(fits))


def test_no_member_keeps_rows_by_default():
    X = np.random.default_rng(0).normal(size=(300, 3))
    model = fit(X, (X**2).sum(axis=1) > 2.4)
    assert not model.ensemble_.recipe.stores_rows


def test_there_is_an_answer_however_short_the_budget():
    model = fit(*customers(), time_budget=0.001)
    assert "deadline" in warning_kinds(model)
    assert model.score(NEW, TRUTH) > 0.7


def test_a_failing_member_is_skipped_and_named(model, monkeypatch):
    broken = model.ensemble_.recipe.members[0].learner

    def fail(*arguments, **params):
        raise MemoryError("no room")

    monkeypatch.setitem(vars(LEARNERS[broken]), "fit", fail)
    survivor = fit(*customers())
    assert broken not in {member.learner for member in survivor.ensemble_.recipe.members}
    assert any(broken in w["message"] and "no room" in w["message"] for w in survivor.warnings_)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metric": "acuracy"}, "metric"),
        ({"ranking": "double fault"}, "closest is 'double_fault'"),
        ({"positive": "left"}, "closest is 'leaves'"),
        ({"cost_ratio": 2, "flag_share": 0.1}, "not both"),
        ({"time_budget": 0}, "time_budget"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(MetaCLEOError, match=cause):
        fit(*customers(40), **options)


def test_a_plain_fit_loads_neither_mlflow_nor_onnx_and_writes_no_file(tmp_path):
    program = (
        "import sys; from sklearn.datasets import load_iris; import metacleo;"
        "metacleo.MetaCLEOClassifier().fit(*load_iris(return_X_y=True));"
        "print(any(map(sys.modules.get, ['mlflow', 'onnx', 'metacleo.migrations'])))"
    )
    run = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (run.stdout.strip(), run.stderr) == (b"False", b"")
    assert not list(tmp_path.iterdir())


def test_a_copy_of_a_training_row_gets_its_label_only_where_rows_come_as_copies():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 4)), rng.integers(2, size=300)
    rows = np.r_[:300, :60]
    copied = fit(X[rows], y[rows])
    assert copied.score(X, y) == 1
    assert copied.score_ < 0.6
    assert not copied.winner_.summary.holds_rows
    discrete = rng.integers(3, size=(300, 4))
    assert fit(np.tile(discrete, (2, 1)), np.tile(y, 2)).score(discrete, y) < 0.8


def test_a_latency_limit_that_nothing_meets_leaves_one_member_and_a_warning():
    model = fit(*customers(), max_latency_ms=0.001)
    assert len(model.ensemble_.recipe.members) == 1
    assert "latency" in warning_kinds(model)


def test_selection_keeps_within_a_latency_limit(monkeypatch):
    monkeypatch.setattr("metacleo.ensembles.latency._milliseconds", lambda call: 1.0)
    free, limited = (fit(*customers(), strategy="nearest", max_latency_ms=ms) for ms in (None, 5.5))
    assert len(limited.ensemble_.recipe.members) <= 2 < len(free.ensemble_.recipe.members)
    assert "latency" not in warning_kinds(limited)
    assert limited.score_ > free.score_ - 0.03
