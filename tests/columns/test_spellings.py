import numpy as np
import pandas as pd
import pytest

from metacleo.columns.detection.inference import parse_table
from metacleo.errors import without_cell
from tests.columns.parsing import Column

LONG = 2**62


@pytest.mark.parametrize(
    "rows",
    [
        {"AA": 80, "Aa": 18, "aa": 2},
        {"a": 30, "A": 30, "b": 30},
        {"CO": 40, "Co": 8, "Ni": 40},
        {"ON": 90, "on": 10},
        {"042": 50, "0042": 2, "42": 20},
        {"1.1": 30, "1.10": 30, "1.2": 30},
        {LONG + 1: 30, LONG + 2: 30, -LONG - 1: 30},
    ],
)
def test_distinct_values_stay_distinct(rows):
    values = [value for value, count in rows.items() for _ in range(count)]
    column = Column(values)
    assert (column.kind, column.told) == ("category", "")
    assert len(set(column.codes)) == len(set(zip(values, column.codes, strict=True))) == len(rows)


@pytest.mark.parametrize(
    ("rows", "merges"),
    [
        ({"Paris": 60, "PARIS": 6, "Rome": 40}, ["'PARIS' as 'Paris'"]),
        ({"Male": 30, "male": 29, "Female": 30, "female": 29}, ["'male' as", "'female' as"]),
        ({"Y": 30, "y": 29, "N": 30}, ["'y' as 'Y'"]),
        ({"New York": 30, "New  York": 29, "Rome": 30}, ["'New  York' as 'New York'"]),
    ],
)
def test_each_merge_is_named_and_a_given_category_has_none(rows, merges):
    values = np.repeat(list(rows), list(rows.values()))
    column = Column(values)
    assert len(set(column.codes)) == 2
    assert all(merge in column.told for merge in merges)
    assert len(set(Column(values, kind="category").codes)) == len(rows)


def test_a_rare_spelling_is_shown_but_not_stored():
    [told] = parse_table(pd.DataFrame({"x": ["Paris", "Rome"] * 20 + ["PARIS"]})).notices
    assert "'PARIS'" in told["message"]
    assert "PARIS" not in without_cell(told)["message"]


@pytest.mark.parametrize("dtype", ["Int64", "UInt64", "int64[pyarrow]", object])
def test_long_whole_numbers_stay_exact_beside_gaps(dtype):
    values = pd.Series([LONG + 1, LONG + 2, LONG + 1, None] * 10, dtype=dtype)
    column = Column(values)
    assert column.codes[:4].tolist() == [0, 1, 0, -1]
    assert column.read(str(LONG + 2), LONG + 3).codes.ravel().tolist() == [1, -1]
    entities = parse_table(pd.DataFrame({"x": values.astype(object)})).entity_codes("x")
    assert entities[0] == entities[2] != entities[1]


def test_long_amounts_are_still_numbers():
    assert Column(np.random.default_rng(0).integers(LONG, size=50)).kind == "number"


def test_an_ordered_category_keeps_its_order_and_hides_its_rare_levels():
    levels = ["poor", "fair", "secret", "good", "never met"]
    values = ["good", "poor", "fair", None] * 10 + ["secret"]
    column = Column(pd.Categorical(values, levels, ordered=True))
    ranks = column.read(*levels, "other").numbers[:, 0]
    np.testing.assert_array_equal(ranks, [0, 1, 2, 3, 4, np.nan])
    assert "secret" not in repr(column.parser.parsers["x"].ranks)
