"""A table is the same table in pandas, Arrow or Polars, and an array goes by position."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from metacleo.columns.detection.inference import parse_table
from metacleo.sources.frames import as_frame
from tests.samples import customers, fitted, recipe_of

X, Y = customers(120)
GAPS = X.index % 9 == 0
X = X.assign(
    day=X.joined.dt.date.mask(GAPS, None),
    zoned=X.joined.dt.tz_localize("Asia/Tokyo").mask(GAPS),
    wait=pd.to_timedelta(X.age.round(), "min").mask(GAPS),
    member=(X.age > 45).astype("boolean").mask(GAPS),
    account=pd.Series(2**62 + X.index % 4, dtype="Int64").mask(GAPS),
    price=[Decimal(f"{age:.1f}") for age in X.age],
    size=pd.Categorical.from_codes(X.index % 3, ["S", "M", "L"], ordered=True),
    place=[[age, row / 7] for row, age in enumerate(X.age)],
)
ARROW = pa.Table.from_pandas(X).replace_schema_metadata()
CARRIERS = {
    "arrow": ARROW,
    "arrow-backed": ARROW.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_arrow(ARROW).with_columns(
        pl.col("size").cast(pl.String).cast(pl.Enum(["S", "M", "L"]))
    ),
}


@pytest.fixture(scope="module")
def model():
    return fitted(CARRIERS["polars"], pl.Series(Y.tolist()), recipe_of("lda"))[1]


@pytest.mark.parametrize("name", CARRIERS)
def test_every_carrier_is_parsed_as_a_plain_frame(name):
    plain, other = parse_table(X), parse_table(as_frame(CARRIERS[name]))
    assert other.schema.kinds == plain.schema.kinds
    assert_array_equal(other.table.numbers, plain.table.numbers)
    assert_array_equal(other.table.codes, plain.table.codes)


@pytest.mark.parametrize("name", CARRIERS)
def test_every_carrier_is_matched_by_name(model, name):
    assert model.feature_names_in_.tolist() == list(X)
    table, names = CARRIERS[name], list(X)[::-1]
    table = table.select(names) if name == "arrow" else table[names]
    assert_array_equal(model.predict_proba(table), model.predict_proba(X))
    np.testing.assert_allclose(model.predict_proba(table[:1]), model.predict_proba(X)[:1])


def test_an_array_is_matched_by_position_whatever_the_names():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 3)), columns=[2, 0, 1])
    model = fitted(frame, frame[2] > 0, recipe_of("lda"))[1]
    for same in (frame.to_numpy(), frame.to_numpy().tolist(), frame[[0, 1, 2]]):
        assert_array_equal(model.predict_proba(same), model.predict_proba(frame))
