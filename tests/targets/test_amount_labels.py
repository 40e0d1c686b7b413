import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metacleo.targets.amount_labels import as_amounts, is_amount
from metacleo.targets.scale import Scale

rng = np.random.default_rng(0)
AMOUNTS = {
    "fractions": rng.normal(size=50),
    "round thousands": 1000 * rng.lognormal(5, 0.5, 3000).round(),
    "evenly spread thousands": 1000 * rng.integers(100, 900, 3000),
    "counts": rng.negative_binomial(1, 0.15, 3000),
    "claims": rng.lognormal(4, 1.5, 3000).round(-2) * (rng.random(3000) < 0.1),
    "ages": rng.normal(45, 12, 3000).round().clip(18, 90),
    "marks from 0 to 40": rng.beta(3, 3, 50_000).__mul__(42).astype(int).clip(0, 40),
    "written": [f"${value:,}" for value in rng.integers(900, 90_000, 300)],
    "a tiny table": np.arange(15) * 7,
}
CLASSES = {
    "a rating": rng.integers(1, 6, 500),
    "numbered classes": rng.integers(100, size=1600),
    "numbered from the largest": rng.choice(40, 9000, p=np.arange(41, 1, -1) / 860),
    "product codes": rng.choice(rng.choice(9000, 50, replace=False) + 1000, 3000),
    "names": [f"class {value}" for value in rng.integers(60, size=3000)],
    "a category": pd.Categorical(rng.integers(100, 900, 3000)),
}


@pytest.mark.parametrize("name", AMOUNTS | CLASSES)
def test_an_amount_is_told_from_classes(name):
    assert is_amount((AMOUNTS | CLASSES)[name]) == (name in AMOUNTS)


@given(st.lists(st.floats(-1e6, 1e6), min_size=2), st.sampled_from([None, 0.5, 1000]))
def test_a_scale_gives_the_amounts_back(values, knee):
    amounts = np.round(values, 3)
    scale = Scale.of(amounts, np.ones(len(amounts)), 3.0, knee)
    np.testing.assert_allclose(scale.decode(scale.encode(amounts)), amounts, rtol=1e-9, atol=1e-8)


@pytest.mark.parametrize(("last", "amount"), [("950", 950), ("", np.nan), ("2 kg", 2)])
def test_written_amounts_are_read_while_they_are_recognised(last, amount):
    values = np.arange(300) * 1.5
    found = as_amounts(pd.Series([*map(str, values), last], name="weight"))
    pd.testing.assert_series_equal(found, pd.Series([*values, amount], name="weight"))
