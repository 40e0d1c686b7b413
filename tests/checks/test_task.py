import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metacleo.checks.task import prepare_task
from metacleo.errors import MetaCLEOError
from tests.checks.noise import columns_named, noise_table


@given(st.integers(0, 1000), st.sampled_from([{}, {"group": "shop"}, {"time": "day"}]))
def test_the_order_of_rows_changes_nothing(seed, options):
    X, y = noise_table(60, seed=seed)
    rng = np.random.default_rng(seed)
    X = X.assign(shop=rng.choice([*"ABCDEFG", None], 60), day=rng.integers(9, size=60))
    rows = rng.integers(60, size=90)
    X, y = X.iloc[rows], np.where(rng.random(90) < 0.1, 0, y[rows])
    weights, order = rng.random(90), rng.permutation(90)
    task = prepare_task(X, y, weights, **options)
    again = prepare_task(X.iloc[order], y[order], weights[order], **options)
    assert task.digest == again.digest
    np.testing.assert_array_equal(task.table.numbers, again.table.numbers)


def test_noise_in_the_last_digits_keeps_the_order():
    X, y = noise_table()
    resaved = X.assign(a=[float(f"{value:.15g}") for value in X.a])
    np.testing.assert_array_equal(prepare_task(X, y).y, prepare_task(resaved, y).y)


def test_the_digest_follows_values_and_labels():
    X, y = noise_table()
    tasks = [prepare_task(X, y), prepare_task(X, 1 - y), prepare_task(X.assign(a=X.a + 1), y)]
    assert len({task.digest for task in tasks}) == 3
    assert len(tasks[0].digest) == 20


def test_the_first_rows_of_a_sorted_discrete_table_are_a_fair_sample():
    y = np.repeat([0, 1], 1000)
    task = prepare_task(np.c_[np.arange(2000) // 700, np.arange(2000) % 2], y)
    assert task.y[:200].mean() == pytest.approx(0.5, abs=0.1)
    assert task.table.numbers[:200, 1].mean() == pytest.approx(0.5, abs=0.1)


@given(st.integers(0, 1000))
def test_whole_weights_equal_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    X, y, weights = rng.random((15, 30)), np.arange(15) % 3, rng.integers(5, size=15)
    weighted = prepare_task(X, y, weights)
    repeated = prepare_task(X.repeat(weights, axis=0), y.repeat(weights))
    np.testing.assert_array_equal(weighted.table.numbers, repeated.table.numbers)
    np.testing.assert_array_equal(weighted.weights, repeated.weights)
    assert repeated.given_rows == repeated.weights.sum() == weights.sum()


def test_rows_without_label_or_weight_have_no_say():
    X, y = noise_table()
    junk = pd.concat([X, pd.DataFrame({"a": ["total", "n/a", "?!"]})])
    task = prepare_task(junk, [*y, None, None, 7], [1] * 400 + [1, None, 0])
    np.testing.assert_array_equal(task.table.numbers, prepare_task(X, y).table.numbers)
    assert task.target.names.tolist() == [0, 1]
    assert [told["kind"] for told in task.notices] == ["unlabelled", "weightless"]


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([0, 0, 0, 0], "weight is zero"),
        ([1, -1, 1, 1], "row 2 is -1"),
        ([1, 1, np.nan, 1], "row 3 is nan"),
        ([1, 1, 1, "heavy"], "row 4 is 'heavy'"),
        ([1, 1], "shape"),
        (np.ones((4, 2)), "shape"),
        ([1, 0, 1, 0], "one class"),
    ],
)
def test_bad_weights_are_refused_with_the_cause(weights, cause):
    with pytest.raises(MetaCLEOError, match=cause):
        prepare_task(np.eye(4), [0, 1, 0, 1], weights)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"group": "color"}, "closest is 'colour'"),
        ({"trust": ["color"]}, "closest is 'colour'"),
        ({"drop": ["a"], "trust": ["A"]}, "both"),
        ({"drop": ["a", "b", "c", "colour"]}, "No column is left"),
        ({"group": "same"}, "same value in every row"),
        ({"time": "same"}, "two different dates"),
        ({"time": "colour"}, "dates or numbers"),
    ],
)
def test_bad_options_are_refused_with_the_cause(options, cause):
    X, y = noise_table()
    with pytest.raises(MetaCLEOError, match=cause):
        prepare_task(X.assign(same=1) if "same" in options.values() else X, y, **options)


def test_labels_must_match_the_rows():
    with pytest.raises(MetaCLEOError, match="4 rows and 3 labels"):
        prepare_task(np.eye(4), [0, 1, 0])


def test_group_and_dropped_columns_are_no_features():
    X, y = noise_table()
    task = prepare_task(X.assign(when="01/02/2024"), y, group="Colour", drop=["A", "when"])
    assert task.table.sources == task.schema.columns == ["b", "c"]
    assert list(task.kinds.values()) == ["dropped", "number", "number", "group", "dropped"]
    colours = X.set_index("b").colour[task.table.numbers[:, 0]]
    np.testing.assert_array_equal(task.groups, pd.factorize(colours)[0])


def test_time_orders_the_rows_and_is_no_feature_unless_trusted():
    X, y = noise_table()
    task = prepare_task(X.assign(step=np.arange(400)), y, time="step")
    np.testing.assert_array_equal(task.y, y)
    assert "step" not in task.table.sources
    trusted = prepare_task(X.assign(step=np.arange(400)), y, time="step", trust=["step"])
    assert "step" in trusted.table.sources


def test_rows_without_a_time_count_as_the_earliest():
    X, y = noise_table()
    days = pd.date_range("2024-01-01", periods=400)[::-1].strftime("%d/%m/%Y").tolist()
    task = prepare_task(X.assign(day=[None, *days[1:]]), y, time="day")
    assert X.a[0] in task.table.numbers[:2, 0]
    np.testing.assert_array_equal(task.table.numbers[2:, 0], X.a[398:0:-1])
    assert columns_named(task, "time") == ["day"]


@pytest.mark.parametrize(
    ("sizes", "strays"),
    [
        ([200, 198, 2], [2]),
        ([396, 4], []),
        ([395, 4, 1], [2]),
        ([4] * 100, []),
        ([190, 190, 20], []),
    ],
)
def test_only_a_handful_beside_large_classes_is_stray(sizes, strays):
    task = prepare_task(noise_table()[0], np.repeat(np.arange(len(sizes)), sizes))
    assert task.target.strays == strays
    assert len(columns_named(task, "stray_label")) == bool(strays)
    assert len(task.target) == len(sizes)


def test_a_part_of_a_task_still_parses_new_rows():
    X, y = noise_table()
    part = prepare_task(X, y).take(np.arange(10)).without(["b"])
    assert len(part) == len(part.table) == len(part.weights) == 10
    assert part.schema.parse(X).sources == part.table.sources == ["a", "c", "colour"]


def test_the_digest_owes_nothing_to_the_options_or_to_what_is_learned():
    X, y = noise_table()
    X = X.assign(note=[f"word{row % 7} and then word{row % 31} too" for row in range(len(X))])
    variants = [{}, {"stored_rows": True}, {"drop": ["note"]}, {"group": "colour"}]
    digests = {prepare_task(X, y, **options).digest for options in variants}
    assert digests == {prepare_task(X.astype({"note": "category"}).add_prefix("x"), y).digest}
    assert prepare_task(X.assign(note=X.note.str.upper()), y).digest not in digests


def test_the_ids_of_a_tall_table_are_left_out():
    X, y = noise_table(25_000)
    task = prepare_task(X.assign(who=[f"CUST-{row:05}x" for row in range(len(X))]), y)
    assert (columns_named(task, "identifier"), task.schema.columns) == (["who"], list(X))
