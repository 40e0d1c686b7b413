"""A second table: retrained on, tested on, or fitted after the first was remembered."""

import numpy as np
import pandas as pd
import pytest

from metacleo import MetaCLEOClassifier
from metacleo.jobs.retrain import retrain
from metacleo.jobs.steps.comparison import Comparison
from metacleo.jobs.steps.drift import drift_notices
from metacleo.jobs.suggest import suggest
from metacleo.sources.examples import Examples
from tests.samples import fitted, recipe_of

TREES = recipe_of("extra_trees")


def accounts(rows, seed=0, bar=0.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        rng.normal(size=(rows, 5)).round(2), columns=["debt", "calls", "spend", "visits", "tenure"]
    )
    return X, pd.Series(X.debt + rng.normal(size=rows) > bar, name="left")


def compared(old, X, y, **options):
    fit, _ = fitted(X, y, TREES, **options)
    return Comparison.of(old.winner_, Examples(X, y, None, {}), fit)


@pytest.mark.parametrize("known_by", ["an id", "the other columns"])
def test_the_old_model_is_not_judged_on_customers_that_it_saw_a_month_younger(known_by):
    X, y = accounts(6000)
    older = X.assign(tenure=X.tenure + 0.02)
    if known_by == "an id":
        X, older = (part.assign(customer_id=X.index + 700) for part in (X, X + 0.01))
    _, old = fitted(X[:600], y[:600], TREES)
    comparison = compared(old, older[:1200], y[:1200])
    assert 450 < comparison.rows <= 600
    assert comparison.old == pytest.approx(old.score(X[1200:], y[1200:]), abs=0.04)


def test_noise_blocks_no_promotion_and_earns_none():
    _, old = fitted(*accounts(500), TREES)
    assert not any(compared(old, *accounts(500, seed)).objection("it") for seed in range(1, 7))
    X, y = accounts(500, 1)
    assert "worse" in compared(old, X, y, drop=["debt"]).objection("it")
    assert "too few" in Comparison("accuracy", 22, 0.75, 0.7, 0.2, 0.5).objection("it")


def test_a_label_that_drifts_is_named():
    _, old = fitted(*accounts(800), TREES)
    steady, shifted = (
        drift_notices(old.winner_, Examples(*accounts(800, 1, bar), None, {})) for bar in (0, 1)
    )
    assert steady == []
    assert [(told["kind"], told["column"]) for told in shifted] == [("drift", "left")]


def test_retraining_keeps_every_member(store):
    pd.concat(accounts(400), axis=1).to_csv("old.csv", index=False)
    X, y = accounts(1500, 1)
    X.assign(left=y ^ (X.calls > 0)).to_csv("new.csv", index=False)
    X[:60].assign(left=["gone"] * 7 + list(y[7:60])).to_csv("test.csv", index=False)
    first = suggest("old.csv", "left", test="test.csv", remember=False)
    (unknown,) = (told for told in first.model.warnings_ if told["kind"] == "unknown_label")
    assert "'gone' (7)" in unknown["message"]
    second = retrain(first.model_uri, "new.csv", remember=False)
    assert second.model.ensemble_.recipe == first.model.ensemble_.recipe


def test_a_remembered_table_with_the_same_columns_does_no_harm(store):
    pd.concat(accounts(1000), axis=1).to_csv("first.csv", index=False)
    X, _ = accounts(4000, 1)
    y = X.calls * X.spend * X.visits > 0
    X.assign(left=y)[:1000].to_csv("second.csv", index=False)
    suggest("first.csv", "left")
    warm, cold = suggest("second.csv", "left").model, MetaCLEOClassifier().fit(X[:1000], y[:1000])
    assert warm.neighbors_.task[0] == "first"
    assert warm.score(X[1000:], y[1000:]) >= cold.score(X[1000:], y[1000:]) - 0.01
