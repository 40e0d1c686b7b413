"""A winner in the hands of MLflow's own tools."""

import json

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.pyfunc.scoring_server import invocations

from metacleo import MetaCLEORegressor
from tests.samples import customers, fitted, recipe_of

X, y = customers(150)
X = X.drop(columns="joined").assign(constant=1)[["age", "constant", "income", "plan"]]


@pytest.fixture
def loaded(tmp_path):
    def loaded(X, y):
        fitted(X, y, recipe_of("lda"))[1].save(tmp_path / "model")
        return mlflow.pyfunc.load_model(str(tmp_path / "model"))

    return loaded


def served(model, request):
    schema = model.metadata.get_input_schema()
    answer = invocations(json.dumps(request), "application/json", model, schema)
    return pd.DataFrame(json.loads(answer.response)["predictions"])


def test_rows_without_names_are_read_by_position(loaded):
    model = loaded(X, y)
    expected, lists = model.predict(X), X.astype(object).where(X.notna(), None).to_numpy().tolist()
    for rows in (X.to_numpy(), lists, pd.DataFrame(lists), X.drop(columns="constant").to_numpy()):
        pd.testing.assert_frame_equal(model.predict(rows), expected)
    for request in ({"inputs": lists}, {"dataframe_split": {"data": lists}}):
        pd.testing.assert_frame_equal(served(model, request), expected)
    with pytest.raises(ValueError, match="need 4, in this order: 'age', 'constant'"):
        model.predict(np.ones((3, 2)))


def test_a_model_of_one_column_takes_rows_or_values(loaded):
    model = loaded(X[["age"]], y)
    for inputs in (X.age.tolist(), X[["age"]].to_numpy().tolist()):
        pd.testing.assert_frame_equal(served(model, {"inputs": inputs}), model.predict(X))


@pytest.mark.parametrize(
    ("labels", "declared"),
    [(y, "string"), (y == "stays", "boolean"), ((y == "stays") * 7, "long")],
)
def test_the_prediction_has_the_labels_type(loaded, labels, declared):
    assert loaded(X, labels).metadata.get_output_schema().inputs[0].type.name == declared


def test_evaluate_takes_the_prediction_column(loaded, store):
    model, rows = loaded(X, y), X.assign(label=y)
    rows["prediction"] = model.predict(rows).prediction
    with mlflow.start_run(experiment_id=store.experiment("mine").experiment_id):
        result = mlflow.models.evaluate(
            data=rows,
            targets="label",
            predictions="prediction",
            model_type="classifier",
            evaluators="classifier",
            evaluator_config={"pos_label": "leaves"},
        )
    assert result.metrics["accuracy_score"] == pytest.approx((rows.prediction == y).mean())


def test_an_amount_is_declared_served_and_evaluated(store):
    amounts = X.age * 10.5 + 30 * (y == "stays")
    MetaCLEORegressor(time_budget=1, n_jobs=1).fit(X, amounts).save("model")
    model = mlflow.pyfunc.load_model("model")
    outputs = {one.name: one.type.name for one in model.metadata.get_output_schema().inputs}
    assert outputs == dict.fromkeys(["prediction", "lower", "upper"], "double")
    rows = X.assign(price=amounts, prediction=model.predict(X.to_numpy()).prediction)
    with mlflow.start_run(experiment_id=store.experiment("mine").experiment_id):
        result = mlflow.models.evaluate(
            data=rows,
            targets="price",
            predictions="prediction",
            model_type="regressor",
            evaluators="regressor",
        )
    error = (rows.prediction - amounts).abs().mean()
    assert result.metrics["mean_absolute_error"] == pytest.approx(error)
