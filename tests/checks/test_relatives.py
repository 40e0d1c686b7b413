"""Rows that are one case, or made of others, and entities that will or will not come again."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

from metacleo.checks.task import prepare_task
from tests.checks.noise import columns_named


def measurements(rows, seed=0, shift=0.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 6))).add_prefix("m")
    return X, (X.m0 + rng.normal(0, 1.5, rows) > shift).to_numpy(), rng


def are_together(task, cases):
    return pd.Series(task.groups).groupby(cases[task.positions]).nunique().max() == 1


@pytest.mark.parametrize("change", ["a marker", "two columns", "noise"])
def test_stacked_exports_stay_together(change):
    X, y, rng = measurements(300)
    exports = {
        "a marker": [X.assign(batch=name) for name in "abc"],
        "two columns": [X.assign(m4=X.m4 + step, m5=rng.normal(size=300)) for step in range(3)],
        "noise": [X + rng.normal(0, 0.01, X.shape) for _ in range(3)],
    }[change]
    task = prepare_task(pd.concat(exports), np.tile(y, 3))
    assert are_together(task, np.tile(np.arange(300), 3))
    assert len(np.unique(task.groups)) > 280


def test_stacked_exports_of_a_tall_table_stay_together():
    X, y, rng = measurements(9000)
    task = prepare_task(pd.concat([X, X.assign(m2=rng.normal(size=9000))]), np.tile(y, 2))
    assert are_together(task, np.tile(np.arange(9000), 2))
    assert len(np.unique(task.groups)) == 9000


@pytest.mark.parametrize("decimals", [12, 4])
def test_rows_made_by_interpolation_are_left_out(decimals):
    X, y, rng = measurements(700, shift=2.3)
    rare = X[y].to_numpy()
    starts = rng.integers(len(rare), size=500)
    ends = KDTree(rare).query(rare, 6)[1][starts, rng.integers(1, 6, 500)]
    made = rare[starts] + rng.random((500, 1)) * (rare[ends] - rare[starts])
    task = prepare_task(np.vstack([X, made]).round(decimals), np.r_[y, [True] * 500])
    assert (task.positions < 700).sum() >= 690
    assert (task.positions >= 700).sum() <= (0 if decimals == 12 else 30)
    assert len(prepare_task(X, y)) == 700


def test_an_entity_whose_labels_vary_is_grouped():
    X, y, rng = measurements(150)
    cases = np.repeat(np.arange(150), 6)
    visits = (X.iloc[cases] + rng.normal(0, 0.3, (900, 6))).assign(who=[f"W{n}" for n in cases])
    task = prepare_task(visits, y[cases] ^ (rng.random(900) < 0.2))
    assert task.group_column == "who"
    assert are_together(task, cases)


def test_a_store_that_recurs_is_kept_as_a_category():
    X, _, rng = measurements(2000)
    stores = rng.integers(60, size=2000)
    y = rng.normal(0, 2, 60)[stores] + rng.normal(size=2000) > 0
    task = prepare_task(X.assign(store_id=100 + stores), y)
    assert (task.groups, task.kinds["store_id"]) == (None, "category")
    assert columns_named(task, "entity") == ["store_id"]


@pytest.mark.parametrize("come_again", [True, False])
def test_dates_show_whether_customers_come_again(come_again):
    X, _, rng = measurements(1600)
    days = np.sort(rng.integers(400, size=1600))
    customers = rng.integers(200, size=1600) if come_again else np.arange(1600) // 8
    y = (rng.random(200) < 0.5)[customers] ^ (rng.random(1600) < 0.1)
    X = X.assign(
        customer=[f"C{n}" for n in rng.permutation(200)[customers]],
        day=pd.Timestamp("2023-01-01") + pd.to_timedelta(days, "D"),
    )
    assert ("customer" in prepare_task(X, y).schema.columns) == come_again


def test_leaks_in_text_behind_zeros_and_in_many_columns():
    X, y, rng = measurements(600)
    words = "bill router late offer moved slow happy price visit help line house".split()  # noqa: SIM905
    notes = [" ".join(rng.choice(words, 9)) + (" cancelled" if label else "") for label in y]
    refund = np.where(y & (rng.random(600) < 0.8), rng.gamma(2, 40, 600).round(2), 0)
    task = prepare_task(X.assign(notes=notes, refund=refund), y)
    assert sorted(columns_named(task, "leak")) == ["notes", "refund"]
    assert task.schema.columns == list(X)

    echoes = {f"after_{n}": y + rng.normal(0, 0.1, 600) for n in range(14)}
    assert prepare_task(X.assign(**echoes), y).suspects == list(echoes)


def test_a_telling_category_of_many_values_is_no_entity():
    X, _, rng = measurements(500)
    levels = rng.integers(100, size=500)
    y = levels + rng.normal(0, 15, 500) > 50
    titles = [f"title {n}" for n in rng.permutation(100)[levels]]
    task = prepare_task(X.assign(job=titles, band=pd.cut(levels, 100)), y)
    assert (task.groups, task.schema.columns[-2:]) == (None, ["job", "band"])
    alike = measurements(100)[0].iloc[levels].reset_index(drop=True) + 0.2 * X
    y = (rng.random(100) < 0.5)[levels] ^ (rng.random(500) < 0.1)
    assert prepare_task(alike.assign(job=titles), y).group_column == "job"
