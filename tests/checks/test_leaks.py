import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris, make_blobs

from metacleo.checks.task import prepare_task
from metacleo.errors import MetaCLEOError
from tests.checks.noise import columns_named, noise_table
from tests.shared import needs_shared, shared_task

ROWS = 1000
CHANCE = np.random.default_rng(1).random(ROWS)
SHARES = [(0.5, 0.5), (0.97, 0.03), (0.4, 0.3, 0.2, 0.1)]
LEAKS = {
    "text": lambda y: np.array(["open", "closed", "held", "lost"])[y],
    "numbers": lambda y: np.array([7, -1, 2.5, 0])[y],
    "with gaps": lambda y: np.where(CHANCE < 0.3, np.nan, y),
    "amount": lambda y: np.where(y == 1, CHANCE, np.nan),
    "date": lambda y: np.where(y == 1, [f"2024-03-{1 + i % 28:02}" for i in range(ROWS)], None),
    "reason": lambda y: np.where(
        (y == 1) & (CHANCE < 0.8), np.resize(["fee", "moved"], ROWS), "NA"
    ),
    "note": lambda y: np.where(y == 1, [f"gave us notice on call {i}" for i in range(ROWS)], ""),
}
SUSPECTS = {
    "ranges": lambda y: y + CHANCE * 0.9,
    "finer codes": lambda y: [f"step {code}" for code in 2 * y + (CHANCE < 0.5)],
    "stale copy": lambda y: np.where(CHANCE < 0.01, (y + 1) % (y.max() + 1), y),
}


@pytest.mark.parametrize("shares", SHARES)
@pytest.mark.parametrize("form", LEAKS)
def test_a_leak_is_named_and_left_out_unless_trusted(form, shares):
    X, y = noise_table(ROWS, shares)
    leaky = X.assign(extra=LEAKS[form](y))
    task = prepare_task(leaky, y)
    assert (columns_named(task, "leak"), task.suspects) == (["extra"], [])
    assert task.schema.columns == list(X)
    np.testing.assert_array_equal(task.table.numbers, prepare_task(X, y).table.numbers)
    trusted = prepare_task(leaky, y, trust=["Extra"])
    assert "extra" in trusted.table.sources
    assert not columns_named(trusted, "leak")


@pytest.mark.parametrize("shares", SHARES)
@pytest.mark.parametrize("form", SUSPECTS)
def test_a_suspect_is_named_and_kept(form, shares):
    X, y = noise_table(ROWS, shares)
    X["extra"] = SUSPECTS[form](y)
    task = prepare_task(X, y)
    assert columns_named(task, "leak") == task.suspects == ["extra"]
    assert "extra" in task.table.sources
    assert not prepare_task(X, y, trust=["extra"]).suspects


def test_a_mistyped_label_does_not_hide_a_leak():
    X, y = noise_table()
    task = prepare_task(X.assign(extra=y), ["yse", *np.array(["no", "yes"])[y[1:]]])
    assert "extra" not in task.table.sources


def test_a_leak_with_many_classes_is_not_taken_for_an_entity():
    X, y = noise_table(ROWS, [1 / 50] * 50)
    task = prepare_task(X.assign(class_id=[f"C{code}" for code in y]), y)
    assert (columns_named(task, "leak"), task.groups) == (["class_id"], None)


def test_a_table_of_nothing_but_a_leak_is_refused():
    X, y = noise_table()
    with pytest.raises(MetaCLEOError, match=r"No column is left.*'extra'.*--trust"):
        prepare_task(X[[]].assign(extra=y), y)


@given(st.integers(0, 1000), st.integers(6, 60))
def test_small_wide_noise_raises_nothing(seed, rows):
    rng = np.random.default_rng(seed)
    X = np.where(rng.random((rows, 300)) < 0.5, np.nan, rng.integers(2, size=(rows, 300)))
    task = prepare_task(X, np.arange(rows) % 4 == 0)
    assert not columns_named(task, "leak")


def test_easy_tasks_raise_nothing():
    X, y = make_blobs(100, 2, centers=[[0, 0], [20, 20]], random_state=0)
    for task in [
        prepare_task(X, y),
        prepare_task(X[:, :1], y),
        prepare_task(*load_iris(return_X_y=True)),
    ]:
        assert not columns_named(task, "leak")


@needs_shared
@pytest.mark.parametrize("name", ["anneal", "autos", "mushroom", "soybean", "vote", "houses"])
def test_public_tables_with_telling_columns_keep_them(name):
    task = prepare_task(*shared_task(name))
    assert columns_named(task, "leak") == task.suspects
    assert task.group_column is None
    assert name == "anneal" or not task.suspects
