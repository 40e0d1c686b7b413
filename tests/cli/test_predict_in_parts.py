"""`metacleo predict` gives the same in parts as on the whole, and needs little to start."""

import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from metacleo import read_table
from metacleo.jobs.predict import predict, predict_in_parts
from tests.cli.commands import refusal, run
from tests.samples import fitted, recipe_of


def orders(rows, seed=1):
    random = np.random.default_rng(seed)
    shops = random.choice(["north", "south"], rows)
    return pd.DataFrame({"size": random.normal(size=rows).round(5), "shop": shops})


@pytest.fixture(scope="module")
def model():
    X = orders(300, seed=0)
    y = X["size"] + (X.shop == "north") + np.random.default_rng(2).normal(size=len(X)) > 1
    return fitted(X, y, recipe_of("logistic_regression"), positive=True)[1]


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("parts") / "model")
    return str(path)


@pytest.fixture(autouse=True)
def small_parts(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("metacleo.sources.streaming.batches._PART_BYTES", 2**14)
    monkeypatch.setattr("metacleo.sources.streaming.spool._BYTES_IN_MEMORY", 2**14)
    monkeypatch.setattr("metacleo.runtime.predictor._BATCH_ROWS", 400)


def test_a_folder_needs_neither_mlflow_nor_a_training_library(folder):
    orders(10).to_csv("new.csv", index=False)
    program = (
        "import sys; from metacleo.cli import main; "
        "main(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    )
    words = ["predict", folder, "new.csv", "--output", "scores.csv", "--reasons", "1"]
    imported = set(
        subprocess.check_output([sys.executable, "-c", program, *words], text=True).split()
    )
    assert "onnxruntime" in imported
    assert not imported & {"mlflow", "sklearn", "scipy", "lightgbm", "catboost", "onnx", "optuna"}


@pytest.mark.parametrize("output", ["a.csv", "a.csv.gz", "a.parquet", "a.jsonl", "sqlite:///a#b"])
def test_kept_columns_get_the_type_of_the_whole_table(model, folder, output):
    X = orders(3000)
    late = {
        "code": [*map(str, range(2999)), "007"],
        "amount": [*map(str, range(2999)), "0.5"],
        "count": [None] * 2999 + ["3"],
    }
    X.assign(**late).to_csv("new.csv", index=False)
    keep = [f"--keep={name}" for name in late]
    assert (
        "3,000 predictions" in run("predict", folder, "new.csv", "--output", output, *keep).stderr
    )
    written = read_table(output)
    assert written.code.tolist() == late["code"]
    assert written.amount.tolist() == [*range(2999), 0.5]
    assert written["count"].dropna().to_dict() == {2999: 3}
    np.testing.assert_allclose(written.probability_True, model.predict_proba(X)[:, 1])


def test_objects_that_show_their_type_late_keep_it(folder):
    prices = [None] * 2998 + [Decimal("1.5"), Decimal("100.25")]
    orders(3000).assign(price=prices).to_parquet("new.parquet")
    predict(folder, "new.parquet", output="a.parquet", keep=["price"])
    assert pd.read_parquet("a.parquet").price.tolist() == prices
    predict(folder, "new.parquet", output="sqlite:///a#b", keep=["price"])
    with closing(sqlite3.connect("a")) as database:
        assert database.execute("select count(price), count(*) from b").fetchone() == (2, 3000)


def test_the_top_rows_are_those_of_all_files_with_their_own_reasons(model, folder):
    X = orders(3000).assign(row=range(3000))
    X[:1700].to_csv("1.csv", index=False)
    X[1700:].rename(columns=str.upper).to_parquet("2.parquet")
    result = predict(folder, ["1.csv", "2.parquet"], top=5, reasons=1, keep=["row"])
    best = np.argsort(-model.predict_proba(X)[:, 1])[:5]
    assert result.row.tolist() == result.index.tolist() == best.tolist()
    effects = model.explain(X.iloc[best])["size"]
    assert result.reason_1.tolist() == [
        f"size = {X['size'][row]} ({effects[row]:+.2f})" for row in best
    ]


def test_a_late_fault_names_its_row_and_nothing_is_written(folder):
    X = orders(3000).astype(object)
    X.loc[2900, "size"] = "large"
    X.to_csv("new.csv", index=False)
    assert "'large' in row 2901" in refusal("predict", folder, "new.csv")


@pytest.mark.parametrize("options", [{}, {"top": 10, "reasons": 1}], ids=str)
def test_memory_does_not_grow_with_the_rows(folder, monkeypatch, options):
    monkeypatch.setattr("metacleo.runtime.unseen_values._VALUES_KEPT", 50)
    peaks, told = [], []
    for rows in (100, 6_000, 24_000):  # the first one pays for imports
        orders(rows).assign(shop=[f"q{row:06}" for row in range(rows)]).to_csv("new.csv")
        tracemalloc.start()
        settings = {"keep": ["size"], "allow_unseen": True, "on_notices": told.extend}
        predict_in_parts(folder, "new.csv", output="a.csv", **settings, **options)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.4 * peaks[1]
    assert "24,000 of 24,000 rows" in told[-1]["message"]


def test_a_kept_column_of_codes_in_one_file_and_numbers_in_another_is_text(folder):
    orders(2).assign(code=["007", "x"]).to_csv("1.csv", index=False)
    orders(2).assign(code=[8, 9]).to_parquet("2.parquet")
    predict(folder, ["1.csv", "2.parquet"], keep=["code"], output="a.parquet")
    assert pd.read_parquet("a.parquet").code.tolist() == ["007", "x", "8", "9"]
