import numpy as np
import pandas as pd
import pytest

from metacleo.checks.task import prepare_task
from tests.checks.noise import columns_named, noise_table


def test_copies_merge_and_those_with_another_label_share_a_group():
    X, y = noise_table(100)
    task = prepare_task(pd.concat([X, X[:30], X[:1]]), [*y, *y[:30], 1 - y[0]])
    assert (len(task), task.weights.sum(), task.given_rows) == (101, 131, 131)
    np.testing.assert_array_equal(task.groups, pd.factorize(task.table.numbers[:, 0])[0])
    assert columns_named(task, "duplicates") == [None]


def test_an_oversampled_class_is_merged():
    X, y = noise_table(shares=(0.97, 0.03))
    rows = np.repeat(np.arange(400), np.where(y == 1, 30, 1))
    task = prepare_task(X.iloc[rows], y[rows])
    np.testing.assert_array_equal(task.weights, np.where(task.y == 1, 30, 1))


@pytest.mark.parametrize("shape", [(300, 12), (100, 5)])
def test_a_table_of_categories_appended_to_itself_is_merged(shape):
    rng = np.random.default_rng(0)
    X = np.unique(rng.choice(list("abc"), shape), axis=0)
    y = rng.integers(2, size=len(X))
    assert len(prepare_task(np.r_[X, X], np.r_[y, y])) == len(X)


def discrete_tables():
    rng = np.random.default_rng(0)
    dice = rng.integers(6, size=(1000, 4))
    yield dice
    yield np.c_[dice, dice[:, 1] * 250, dice.sum(axis=1)]
    yield np.c_[dice[:, 0], dice[:, 0], dice[:, 0]]
    yield rng.random((1000, 40)) < 0.03
    yield rng.random((1000, 5)) * (rng.random((1000, 5)) < 0.2)


@pytest.mark.parametrize("X", list(discrete_tables()))
def test_rows_that_repeat_by_chance_stay_apart(X):
    task = prepare_task(X, np.random.default_rng(1).integers(2, size=1000))
    assert (len(task), task.groups) == (1000, None)


def test_a_row_that_fills_much_of_the_table_is_not_a_copy():
    X, y = noise_table()
    rows = np.r_[np.arange(400), np.arange(1, 20), np.zeros(200, int)]
    assert len(prepare_task(X.iloc[rows], y[rows])) == 600


def test_close_large_numbers_are_not_copies():
    X = 1e15 + np.arange(200.0).reshape(100, 2)
    assert len(prepare_task(X, np.arange(100) % 2)) == 100


def test_a_copy_joins_the_groups_that_it_is_in():
    X, y = noise_table(100)
    X["shop"] = np.arange(100) // 2
    copies = X[:10].assign(shop=X.shop[:10] + 5)
    task = prepare_task(pd.concat([X, copies]), [*y, *y[:10]], group="shop")
    assert len(np.unique(task.groups)) == 45
    assert pd.Series(task.groups).groupby(task.table.numbers[:, 0]).nunique().max() == 1
