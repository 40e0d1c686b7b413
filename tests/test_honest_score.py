"""What a fit promises, beside what new rows give."""

import numpy as np
import pandas as pd
import pytest

from metacleo import MetaCLEOClassifier
from tests.samples import fitted, recipe_of

LINEAR = recipe_of("logistic_regression")
TREES = recipe_of("extra_trees")


def dated(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["u", "v", "w"])
    return X.assign(day=pd.date_range("2019-01-01", periods=rows, freq="12h")), rng


def told(model, kind):
    return " ".join(warning["message"] for warning in model.warnings_ if warning["kind"] == kind)


def test_a_drifting_rule_is_scored_on_later_rows():
    X, _ = dated(1500)
    angle = np.linspace(0, 5, 1500)
    y = X.u * np.cos(angle) + X.v * np.sin(angle) > 0
    earlier = np.random.default_rng(0).permutation(1200)
    _, model = fitted(X.iloc[earlier], y[earlier], TREES)
    low, high = model.score_.interval
    assert low < model.score(X[1200:], y[1200:]) < high
    assert "On shuffled rows accuracy would be" in told(model, "time")


def test_a_quiet_season_does_not_shift_the_final_model():
    X, rng = dated(5000)
    place = np.arange(5000)
    is_quiet = (place > 2200) & (place < 3400)
    y = X.u + rng.logistic(size=5000) > np.where(is_quiet, 3, 1)
    _, model = fitted(X[:4000], y[:4000], LINEAR, time="day", drop=["day"])
    assert model.predict_proba(X[4000:])[:, 1].mean() == pytest.approx(y[:4000].mean(), abs=0.025)


@pytest.mark.parametrize("fusion", ["spread_weights", "logistic_stacking"])
def test_a_class_of_the_last_weeks_is_predicted(fusion):
    X, rng = dated(2000)
    y = np.where((np.arange(2000) > 1500) & (rng.random(2000) < 0.5), 2, rng.integers(2, size=2000))
    X[["u", "v", "w"]] += 3 * np.eye(3)[y]
    _, model = fitted(X[:1600], y[:1600], recipe_of("logistic_regression", "lda", fusion=fusion))
    _, ordered = fitted(X[:1600], y[:1600], model.ensemble_.recipe, time="day")
    assert (ordered.predict(X[1600:][y[1600:] == 2]) == 2).mean() > 0.7
    assert "does not cover 2" in told(ordered, "time")


def test_the_order_of_codes_gives_no_label_away():
    rng = np.random.default_rng(0)
    parts = rng.integers(10_000, 16_000, 4000)
    X, y = pd.DataFrame({"part": [f"P{n}" for n in parts], "u": rng.random(4000)}), parts > 13_000
    options = {"stored_rows": True, "column_kinds": {"part": "category"}}
    _, model = fitted(X[:1500], y[:1500], recipe_of(("extra_trees", "ordinal")), **options)
    assert model.score_ == pytest.approx(model.score(X[1500:], y[1500:]), abs=0.06)


def test_copies_count_only_if_more_will_come():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 5)), rng.integers(2, size=1500)
    drawn, new = rng.integers(1500, size=(2, 1500))
    _, model = fitted(X[drawn], y[drawn], LINEAR)
    assert model.score(X[new], y[new]) > 0.78
    assert model.score_ == pytest.approx(model.score(X[new], y[new]), abs=0.04)
    assert fitted(np.vstack([X, X]), np.r_[y, y], LINEAR)[1].score_ < 0.55


def test_a_random_label_on_few_rows_seldom_beats_guessing():
    rng = np.random.default_rng(5)
    tables = [(rng.normal(size=(24, 6)), rng.permutation(24) % 2) for _ in range(20)]
    models = [MetaCLEOClassifier(time_budget=5).fit(*table) for table in tables]
    assert sum(not told(model, "baseline") for model in models) <= 1


@pytest.mark.parametrize(("noise", "share"), [(0, 0.05), (0, 0.25), (1, 0.05), (1, 0.7)])
def test_the_share_flagged_holds_on_new_rows(noise, share):
    rng = np.random.default_rng(0)
    X = rng.integers(8, size=(20_000, 6))
    y = X[:, 0] + noise * rng.normal(0, 2, 20_000) > 3.5
    _, model = fitted(X[:4000], y[:4000], TREES, flag_share=share, positive=True)
    flagged = model.predict(X[4000:])
    assert flagged.mean() == pytest.approx(share, rel=0.25)
    assert y[4000:][flagged].mean() > 0.65
    assert [model.predict(X[[row]])[0] for row in range(4000, 4030)] == flagged[:30].tolist()


def test_with_a_cost_ratio_the_score_is_the_cost_per_row():
    X, rng = dated(12_000)
    X, y = X[["u", "v"]], (2 * X.u + rng.logistic(size=12_000) > 2.5).to_numpy()
    _, model = fitted(X[:3000], y[:3000], LINEAR, cost_ratio=4)
    flagged, truth = model.predict(X[3000:]), y[3000:]
    cost = 4 * (truth & ~flagged).mean() + (~truth & flagged).mean()
    assert model.score_.metric == "cost"
    assert model.score_.interval[0] < cost < model.score_.interval[1]
    assert model.score_.baseline == pytest.approx(4 * y[:3000].mean(), abs=0.05)
    assert model.winner_.evaluate(X[3000:], truth)["cost"] == pytest.approx(cost)


@pytest.mark.parametrize(
    "options",
    [
        *({"metric": name} for name in ("f1", "roc_auc", "average_precision", "log_loss")),
        {"metric": "balanced_accuracy", "time": "day"},
        {"cost_ratio": 5},
        {"flag_share": 0.1},
    ],
    ids=str,
)
def test_a_useless_model_says_so(options):
    X, rng = dated(500)
    assert told(fitted(X, rng.random(500) < 0.3, LINEAR, **options)[1], "baseline")


def test_many_classes_are_scored_on_few_rows_without_flattery():
    rng = np.random.default_rng(0)
    y = rng.integers(400, size=24_000)
    X = rng.normal(size=(24_000, 5)) + 2 * rng.normal(size=(400, 5))[y]
    fit, model = fitted(X[:20_000], y[:20_000], recipe_of("gaussian_nb"), time_budget=15)
    assert len(fit.diagnostics.outcome.y) <= 1500
    assert model.score_ == pytest.approx(model.score(X[20_000:], y[20_000:]), abs=0.04)
