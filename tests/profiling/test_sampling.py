import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from metacleo.columns.row_hashes import row_keys
from metacleo.columns.table import Table
from metacleo.profiling.complexity.class_pairs import class_pairs
from metacleo.profiling.sample import stratified_rows


def keys(numbers):
    return row_keys(Table(numbers.astype(float), np.empty((len(numbers), 0), np.int32), (), (), ()))


@given(st.lists(st.integers(1, 400), min_size=2, max_size=8), st.integers(16, 600))
def test_a_sample_keeps_class_shares_and_two_rows_of_each(counts, size):
    y = np.repeat(np.arange(len(counts)), counts)
    rows = stratified_rows(keys(np.arange(len(y))[:, None]), y, size)
    assert len(set(rows)) == len(rows) == min(size, len(y))
    drawn = np.bincount(y[rows])
    assert (drawn >= np.minimum(counts, 2)).all()
    assert np.abs(drawn - len(rows) * np.array(counts) / len(y)).max() <= 2 * len(counts)


def test_equal_rows_are_not_drawn_together():
    values, y = np.tile([0, 1], 5000), np.repeat([0, 1], 5000)
    assert 0.45 < values[stratified_rows(keys(values[:, None]), y, 2000)].mean() < 0.55


def test_rows_of_small_whole_numbers_get_distinct_keys():
    bits = (np.arange(2**16)[:, None] >> np.arange(16)) & 1
    assert len(np.unique(keys(bits))) == len(bits)


@given(st.integers(2, 40), st.integers(1, 300))
def test_drawn_pairs_of_classes_are_distinct(classes, most):
    pairs = {frozenset(pair) for pair in class_pairs(classes, most)}
    assert len(pairs) == min(most, classes * (classes - 1) // 2)
    assert {len(pair) for pair in pairs} == {2}
