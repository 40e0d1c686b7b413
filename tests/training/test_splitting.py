import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from metacleo.training.splitting import Splitter


@given(st.integers(0, 10_000), st.integers(4, 200), st.booleans(), st.booleans())
def test_no_group_and_no_later_row_crosses_a_split(seed, rows, grouped, timed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(0, rng.integers(2, 40), rows) if grouped else None
    times = rng.integers(0, rng.integers(2, 60), rows).astype(float) if timed else None
    splitter = Splitter(rng.integers(0, 3, rows), groups, times, seed)
    splits = splitter.split()
    held_rows = [row for _, held in splits for row in held]
    assert len(held_rows) == len(set(held_rows))
    for known, held in splits:
        assert not set(known) & set(held)
        assert not grouped or not set(groups[known]) & set(groups[held])
        assert not splitter.looks_forward or times[known].max() < times[held].min()


def test_folds_and_prefixes_keep_the_class_shares():
    y = np.repeat([0, 1, 2], [800, 150, 50])
    splitter = Splitter(y, None, None, 0)
    for _, held in splitter.split():
        assert np.bincount(y[held]).tolist() == [160, 30, 10]
    assert np.bincount(y[splitter.fair_order(np.arange(1000))[:100]]).tolist() == [80, 15, 5]
