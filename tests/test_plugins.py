"""Another package's learners and fusions in a stored model: as pickles, or as part of its graph."""

import pickle
import sys
from contextlib import contextmanager

import mlflow
import numpy as np
import pytest
from mlflow.exceptions import MlflowException

from metacleo import MetaCLEOError, load_model
from metacleo.ensembles.estimator import RecipeClassifier
from metacleo.ensembles.fusion import FUSIONS
from metacleo.ensembles.winners import winner
from metacleo.graph.operations import NUMPY
from metacleo.jobs.retrain import retrain
from metacleo.learners.catalogue import LEARNERS
from metacleo.tracking.models.logged import recipe_model_saver
from tests.cli.commands import refusal, run
from tests.plugins import write_package
from tests.samples import customers, fitted, recipe_of
from tests.stores import store  # noqa: F401

X, y = customers(150)
y, NEW = y.rename("label"), customers(40, seed=1)[0]
SWITCHES = ["MLFLOW_ALLOW_PICKLE_DESERIALIZATION", "MLFLOW_ALLOW_MODEL_CODE_EXECUTION"]


@pytest.fixture
def installed(tmp_path_factory):
    """Inside this context, the example package is installed."""
    write_package(folder := tmp_path_factory.mktemp("package"))

    def forget():
        sys.modules.pop("my_package", None)
        for registry in (LEARNERS, FUSIONS):
            vars(registry).pop("_definitions", None)

    @contextmanager
    def installed():
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(folder)
            forget()
            try:
                yield
            finally:
                forget()

    return installed


def save(folder, learner, fusion):
    """Returns the model, and what its parts answer for the new rows when numpy runs them."""
    compile_predictor, answers = winner.compile_predictor, []

    def compile_and_run(schema, classes, ensemble, *others):
        answers.append(ensemble.forward(NUMPY, schema.parse(NEW)))
        return compile_predictor(schema, classes, ensemble, *others)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(winner, "compile_predictor", compile_and_run)
        _, model = fitted(X, y, recipe_of("lda", learner, fusion=fusion))
    model.save(folder)
    return model, answers[0]


@pytest.mark.parametrize(
    ("learner", "fusion", "parts"),
    [
        ("bagged_trees", "geometric_mean", ["bagged_trees", "geometric_mean"]),
        ("bagged_trees", "root_mean_square", ["bagged_trees"]),
        ("centroids", "geometric_mean", ["geometric_mean"]),
    ],
)
def test_a_part_without_a_graph_is_pickled_and_named(installed, tmp_path, learner, fusion, parts):
    with installed():
        model, expected = save(tmp_path / "model", learner, fusion)
        served = mlflow.pyfunc.load_model(str(tmp_path / "model"))
        np.testing.assert_allclose(served.predict(NEW).iloc[:, 1:], expected, atol=1e-3)
        for again in (load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
            np.testing.assert_allclose(again.predict_proba(NEW), expected, atol=1e-3)
            (said,) = [one["message"] for one in again.warnings_ if one["kind"] == "pickle"]
            assert " or ".join(parts) in said
        assert served.metadata.metadata["metacleo_pickled_parts"] == parts
        assert parts[0] in refusal("export", tmp_path / "model", tmp_path / "model.onnx")
    with pytest.raises(MetaCLEOError, match=f"needs the package that adds .* '{parts[0]}'"):
        load_model(tmp_path / "model")


def test_the_run_the_model_and_its_version_name_their_pickles(installed, store):  # noqa: F811
    X.assign(label=y).to_csv("table.csv", index=False)
    with installed():
        save("model", "bagged_trees", "geometric_mean")
        result = retrain("model", "table.csv", remember=False, register="churn")
    for tags in (
        store.client.get_run(result.run_id).data.tags,
        store.client.get_logged_model(result.model_uri.removeprefix("models:/")).tags,
        store.client.get_model_version("churn", "1").tags,
    ):
        assert tags["metacleo.pickled_parts"] == "bagged_trees geometric_mean"


def test_parts_with_a_graph_need_neither_pickles_nor_their_package(
    installed, tmp_path, monkeypatch
):
    with installed():
        model, expected = save(tmp_path / "model", "centroids", "root_mean_square")
    assert "pickle" not in [one["kind"] for one in model.warnings_]
    assert not list(tmp_path.rglob("*.pickle"))
    monkeypatch.setenv(SWITCHES[0], "false")
    loaded = load_model(tmp_path / "model")
    np.testing.assert_allclose(loaded.predict_proba(NEW), expected, atol=1e-3)
    served = mlflow.pyfunc.load_model(str(tmp_path / "model"))
    np.testing.assert_allclose(served.predict(NEW).iloc[:, 1:], expected, atol=1e-3)
    assert run("export", tmp_path / "model", tmp_path / "model.onnx").exit_code == 0
    assert "my_package" not in sys.modules


@pytest.mark.parametrize("switch", SWITCHES)
def test_no_pickle_is_loaded_where_mlflow_forbids_them(installed, tmp_path, monkeypatch, switch):
    """Those of format 1 are tested with their samples."""
    monkeypatch.chdir(tmp_path)
    NEW.to_csv("new.csv", index=False)
    with installed():
        save("learner", "bagged_trees", "simple_average")
        save("fusion", "centroids", "geometric_mean")
        recipe_model_saver(RecipeClassifier(recipe_of("lda").model_dump()))(path="ensemble")
        monkeypatch.setenv(switch, "False")
        for folder in ("learner", "fusion"):
            assert switch in refusal("predict", folder, "new.csv")
            with pytest.raises((ValueError, MlflowException), match=switch):
                mlflow.pyfunc.load_model(folder)
        with pytest.raises(MlflowException, match=switch):
            mlflow.sklearn.load_model("ensemble")
