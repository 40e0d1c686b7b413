"""The main job and what follows it, for `test_lowest_versions` to run in another environment."""

import sqlite3
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd

from metacleo import load_model, read_table
from metacleo.learners.catalogue import learners_for
from tests import samples
from tests.cli.commands import answer, customers, run

QUICK = ("--time-budget", 2, "--n-jobs", 1, "--top-h", 1)


def succeed(*words):
    result = run(*words)
    assert result.exit_code == 0, result.stderr


def main_job():
    table = customers(200).assign(price=lambda t: 1000.5 * t.age + t.index)
    table.to_csv("table.csv", index=False, encoding="utf-16")
    label = ("--target", "has left", "--drop", "price")
    result = answer("suggest", "table.csv", *label, *QUICK, "--refine", 2, "--register", "m")
    assert result["score"] > result["baseline"] and result["remembered"], result
    succeed("predict", "models:/m@champion", "table.csv", "--output", "sqlite:///our.db#scores")
    mlflow.set_tracking_uri(f"sqlite:///{Path('mlflow.db').resolve(strict=True)}")
    served = mlflow.pyfunc.load_model("models:/m@champion").predict(table)
    pd.testing.assert_frame_equal(read_table("sqlite:///our.db#scores"), served)

    table.to_sql("customers", sqlite3.connect("our.db"), index=False)
    prices = ("sqlite:///our.db#customers", "--target", "price", "--no-remember")
    amounts = answer("suggest", *prices, *QUICK)
    assert amounts["score"] < amounts["baseline"], amounts
    succeed("export", amounts["model_uri"], "prices.onnx")


def every_learner():
    X, y = samples.customers(150)
    X = X.assign(remark=X.town + " at " + X.age.astype(str))
    _, model = samples.fitted(
        X, y, samples.recipe_of(*learners_for("classification")), stored_rows=True
    )
    assert "member" not in {told["kind"] for told in model.warnings_}, model.warnings_
    model.save("model")
    np.testing.assert_array_equal(load_model("model").predict_proba(X), model.predict_proba(X))


if __name__ == "__main__":
    main_job()
    every_learner()
