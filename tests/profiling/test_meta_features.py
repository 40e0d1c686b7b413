import warnings

import numpy as np
import pandas as pd
import pytest
from pymfe.mfe import MFE
from sklearn.datasets import load_iris, load_wine, make_classification

from metacleo import MetaCLEOError, meta_features
from metacleo.profiling.meta_features import META_FEATURES, THESIS_FEATURES

pytestmark = pytest.mark.filterwarnings("error")

CANONICAL = {"can_cor.mean", "can_cor.sd", "lh_trace", "nr_disc", "p_trace", "roy_root", "w_lambda"}


def from_pymfe(X, y, groups):
    with warnings.catch_warnings(action="ignore"):
        names, values = MFE(groups=groups, random_state=0).fit(X, y).extract()
    return pd.Series(values, names, dtype=float)


def test_names_are_pymfes_and_hold_the_thesis_features():
    X, y = load_iris(return_X_y=True)
    thesis = ["general", "statistical", "info-theory"]
    assert sorted(THESIS_FEATURES) == sorted(from_pymfe(X, y, thesis).index)
    assert len(THESIS_FEATURES) == 73
    everything = from_pymfe(X, y, [*thesis, "landmarking", "model-based"])
    assert sorted(meta_features(X, y).index) == sorted(everything.index)


def test_values_equal_pymfes_below_the_caps():
    X, y = load_wine(return_X_y=True)
    X = X[:, :10]
    expected = from_pymfe(X, y, ["general", "statistical", "info-theory"]).drop(list(CANONICAL))
    np.testing.assert_allclose(meta_features(X, y)[expected.index], expected, rtol=1e-4, atol=1e-5)


def test_canonical_correlations_equal_the_published_manova_of_iris():
    found = meta_features(*load_iris(return_X_y=True))
    expected = {"w_lambda": 0.023439, "p_trace": 1.1919, "lh_trace": 32.477, "roy_root": 32.192}
    assert found[list(expected)].to_dict() == pytest.approx(expected, rel=1e-4)
    assert found["nr_disc"] == 2


def test_counts_are_of_the_whole_table_whatever_the_row_order():
    X, y = make_classification(3000, 120, n_informative=5, n_classes=3, random_state=0)
    X = pd.DataFrame(X).mask(X > 2.5).assign(flag=X[:, 0] // 100, kind=np.resize(list("abc"), 3000))
    found = meta_features(X, y)
    counts = {"nr_inst": 3000, "nr_attr": 122, "nr_cat": 1, "nr_bin": 1, "nr_class": 3}
    assert found[list(counts)].to_dict() == counts
    order = np.random.default_rng(0).permutation(3000)
    pd.testing.assert_series_equal(meta_features(X.iloc[order], y[order]), found, check_exact=True)


def test_the_global_generator_is_left_alone():
    np.random.seed(7)
    meta_features(*load_iris(return_X_y=True))
    assert np.random.random() == np.random.RandomState(7).random()


@pytest.mark.parametrize(
    "column",
    [np.arange(10.0), np.ones(10), np.full(10, np.nan), list("aabbccddee"), [0] * 5 + [1] * 5],
)
@pytest.mark.parametrize("y", [[0] * 5 + [1] * 5, [0] * 8 + [1, 2]])
def test_tiny_tables_give_every_name_and_no_infinity(column, y):
    found = meta_features(pd.DataFrame({"x": column}), y)
    assert len(found) == 111
    assert found["nr_inst"] == 10
    assert not np.isinf(found).any()


def test_rows_without_a_label_are_left_out():
    assert meta_features(np.arange(6.0)[:, None], ["a", "b", None, "a", "b", "a"])["nr_inst"] == 5


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.eye(3), [0, 1], "3 rows and 2 labels"),
        (np.eye(3), [1, 1, 1], "one class"),
        (
            pd.DataFrame({"id": [f"u{i:04}" for i in range(200)]}),
            [0, 1] * 100,
            "nothing to measure",
        ),
    ],
)
def test_bad_input_is_named(X, y, message):
    with pytest.raises(MetaCLEOError, match=message):
        meta_features(X, y)


def test_another_package_can_add_a_group(tmp_path, monkeypatch):
    (tmp_path / "extra.py").write_text("def group(sample): return {'seen': len(sample.table)}")
    info = tmp_path / "extra-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: extra\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[metacleo.meta_features]\nextra = extra:group\n")
    monkeypatch.syspath_prepend(tmp_path)
    vars(META_FEATURES).pop("_definitions", None)  # as in a new process
    try:
        assert meta_features([[1], [2], [3], [4]], [0, 0, 1, 1])["seen"] == 4
    finally:
        vars(META_FEATURES).pop("_definitions", None)
