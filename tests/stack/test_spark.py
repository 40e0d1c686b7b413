"""A winner as a function of a local Spark."""

import sys

import mlflow
import pandas as pd
import pytest
from pyspark.sql import SparkSession
from pyspark.sql.functions import struct

from metacleo import MetaCLEORegressor
from tests.samples import customers, fitted, recipe_of
from tests.stores import work_in


@pytest.fixture
def spark(tmp_path, monkeypatch):
    work_in(tmp_path, monkeypatch)
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # starts in half the time
    }
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
        yield session


def test_spark_scores_as_the_model_does(spark):
    X, y = customers(150)
    X.to_parquet("rows.parquet", coerce_timestamps="us")
    rows = spark.read.parquet("rows.parquet")
    for name, labels in {"words": y, "numbers": (y == "stays").astype(int)}.items():
        fitted(X, labels, recipe_of("lda"))[1].save(name)
    MetaCLEORegressor(time_budget=1, n_jobs=1).fit(X, X.age * 10.5 + (y == "stays")).save("amounts")
    for name in ("words", "numbers", "amounts"):
        score = mlflow.pyfunc.spark_udf(spark, name)
        scored = rows.select(score(struct(*rows.columns)).alias("s")).select("s.*").toPandas()
        pd.testing.assert_frame_equal(scored, mlflow.pyfunc.load_model(name).predict(X))
