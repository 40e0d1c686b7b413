import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import DataConversionWarning

from metacleo.errors import MetaCLEOError
from metacleo.targets.labelled import labelled_rows
from metacleo.targets.labels import encode_labels, match_labels

CLASSES = [["None", "NA", "b"], [True, False], [-1, 1], [2.0, 10.0, 1.0], ["10", "9"], ["01", "1"]]
CLASSES += [["a", "A", "b"], ["AA", "Aa", "aa"], ["1.1", "1.10", "1.2"], [2**62 + 1, 2**62 + 2]]
CARRIERS = [list, np.array, pd.Series, pd.Categorical, lambda y: pd.Series(y).convert_dtypes()]


@given(st.sampled_from(CLASSES), st.sampled_from(CARRIERS), st.randoms())
def test_labels_come_back_in_value_and_type(names, carrier, random):
    y = random.sample(names * 3, 3 * len(names))
    classes, codes, _ = encode_labels(carrier(y))
    assert classes.tolist() == sorted(names)
    assert [(type(name), name) for name in classes[codes].tolist()] == [(type(v), v) for v in y]
    assert match_labels(classes, y).tolist() == codes.tolist()


def test_spellings_merge_and_gaps_are_counted():
    labels = ["Yes", "yes ", "Yes", "no", None, " ", "NA"]
    classes, codes, _ = encode_labels(labels)
    merge, notice = labelled_rows(np.zeros((7, 1)), labels, None).notices
    assert (classes.tolist(), codes.tolist()) == (["Yes", "no"], [0, 0, 0, 1, -1, -1, -1])
    assert "'yes' as 'Yes'" in merge["message"]
    assert "3 of 7" in notice["message"]


@pytest.mark.parametrize("carrier", [list, pa.array, pl.Series, lambda y: pd.array(y, "Int64")])
def test_long_whole_labels_stay_exact_beside_a_gap(carrier):
    classes, codes, _ = encode_labels(carrier([2**62 + 2, None, 2**62 + 1]))
    assert (classes.tolist(), codes.tolist()) == ([2**62 + 1, 2**62 + 2], [1, -1, 0])


def test_labels_match_classes_however_they_are_spelled():
    codes = match_labels(np.array([0, 1]), ["1", 0.0, " TRUE", None, 7])
    assert codes.tolist() == [1, 0, 1, -1, -2]
    assert match_labels(np.array(["None", "b"]), ["none", "B", ""]).tolist() == [0, 1, -1]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "requires y to be passed"),
        ([0.5, 1.5, 2.0], "continuous"),
        ([0, 1, np.inf], "continuous"),
        (np.arange(300) * 17, "continuous or an identifier"),
        (np.arange(5000) % 1001, "limit of 1,000 classes"),
        (["a", " a"], "one class"),
        ([np.nan] * 3, "No row has a label"),
        (np.ones((3, 2)), "1d array"),
    ],
)
def test_refusals(y, message):
    with pytest.raises(MetaCLEOError, match=message):
        encode_labels(y)


def test_a_column_vector_warns():
    with pytest.warns(DataConversionWarning):
        assert encode_labels(np.array([[3], [1]]))[1].tolist() == [1, 0]
