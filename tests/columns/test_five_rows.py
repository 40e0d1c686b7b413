import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from metacleo.columns.five_rows import smoothed, sorted_summary


def columns(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(1, 120)
    spiky = np.where(rng.random(rows) < 0.5, 0, rng.normal(size=rows))
    X = np.c_[rng.lognormal(size=rows), rng.integers(12, size=rows), spiky, rng.normal(size=rows)]
    return np.where(rng.random(X.shape) < [0, 0.2, 0.1, 0.93], np.nan, X)


@given(st.integers(0, 10_000))
def test_order_gaps_and_common_values_stay_and_lone_ones_go(seed):
    X = columns(seed)
    smooth = smoothed(X, 5)
    np.testing.assert_array_equal(np.sort(smooth, axis=0), sorted_summary(X, 5))
    for before, after in zip(X.T, smooth.T, strict=True):
        known = ~np.isnan(before)
        np.testing.assert_array_equal(~np.isnan(after), known & (known.sum() >= 5))
        if known.sum() >= 5:
            before, after = before[known], after[known]
            assert (np.diff(after[np.argsort(before)]) >= 0).all()
            is_common = (before[:, None] == before).sum(axis=1) >= 5
            np.testing.assert_array_equal(after[is_common], before[is_common])
            assert not np.isin(before[before % 1 > 0], after).any()


def test_moving_values_within_their_group_changes_nothing():
    values = np.arange(20.0)[:, None] ** 2
    moved = values + np.tile([[0.3], [-0.2], [0.1], [0.2], [-0.4]], (4, 1))
    np.testing.assert_allclose(smoothed(moved, 5), smoothed(values, 5))
    assert smoothed(values, 5)[[0, 2, 7, 19], 0].tolist() == [6, 6, 51, 291]
