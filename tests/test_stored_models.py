"""A model is data: saving, loading and logging it, and what loading refuses."""

import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import metacleo
from metacleo import MetaCLEOClassifier, MetaCLEOError, load_model, log_model
from metacleo.jobs.retrain import retrain
from metacleo.runtime.model_files import read_files, write_files
from tests.samples import customers, fitted, recipe_of
from tests.stores import store  # noqa: F401

X, y = customers(200)
X, y = X.rename(columns={"age": "Größe"}), y.rename("label").replace("stays", "blÿbt 留")
NEW = customers(40, seed=1)[0].rename(columns={"age": "Größe"})


@pytest.fixture(scope="module")
def model():
    return MetaCLEOClassifier(time_budget=10, cost_ratio=3).fit(X, y)


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    model.save(folder := tmp_path_factory.mktemp("saved") / "new" / "model")
    return folder


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "model")


def python(program, *arguments, **variables):
    words = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.check_output(words, env=os.environ | variables, text=True).split()


def test_a_loaded_model_is_the_fitted_one(model, saved):
    loaded = load_model(saved)
    np.testing.assert_array_equal(loaded.predict_proba(NEW), model.predict_proba(NEW))
    np.testing.assert_array_equal(loaded.predict(NEW), model.predict(NEW))
    assert (loaded.score_, loaded.score_.interval) == (model.score_, model.score_.interval)
    assert (loaded.ensemble_, loaded.kinds_, loaded.cost_ratio) == (
        model.ensemble_,
        model.kinds_,
        3,
    )
    assert list(loaded.feature_names_in_) == list(X)
    pd.testing.assert_frame_equal(loaded.leaderboard_, model.leaderboard_)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([0, 7], np.uint8),
        np.array([False, True]),
        np.array([1.0, 2.0]),
        np.array(["a", "bb"]),
        np.array(["seven", 7], object),
        np.array(["2020-01-01", "2021-01-01"], "M8[us]"),
    ],
    ids=lambda labels: labels.dtype.name,
)
def test_labels_keep_their_type(labels, tmp_path):
    _, model = fitted(X, labels[(y == "leaves").to_numpy(int)], recipe_of("lda"))
    model.save(tmp_path)
    np.testing.assert_array_equal(
        load_model(tmp_path).predict(NEW), model.predict(NEW), strict=True
    )


def test_saving_overwrites_nothing_and_needs_a_fit(model, folder):
    with pytest.raises(MetaCLEOError, match="not empty"):
        model.save(folder)
    assert load_model(folder).score_ == model.score_
    with pytest.raises(NotFittedError):
        MetaCLEOClassifier().save(folder / "other")


def test_log_model_works_as_other_flavours_do(model, store):  # noqa: F811
    with mlflow.start_run(experiment_id=store.experiment("mine").experiment_id) as run:
        info = log_model(model, registered_model_name="churn", metadata={"team": "a"})
    assert info.run_id == run.info.run_id and info.metadata["team"] == "a"
    assert store.client.get_logged_model(info.model_id).tags["metacleo.holds_rows"] == "false"
    for uri in (info.model_uri, "models:/churn/1"):
        np.testing.assert_array_equal(load_model(uri).predict_proba(NEW), model.predict_proba(NEW))
        assert list(mlflow.pyfunc.load_model(uri).predict(NEW).prediction) == list(
            model.predict(NEW)
        )
    X.assign(label=y).to_csv("table.csv", index=False)
    assert retrain("models:/churn/1", "table.csv", remember=False).version.version == 2


def test_it_lists_and_carries_only_what_predicts(saved):
    names = {line.partition("==")[0] for line in (saved / "requirements.txt").read_text().split()}
    assert not names & {"metacleo", "mlflow", "scikit-learn", "lightgbm", "catboost"}
    (archive,) = saved.glob("code/*.zip")
    rooms = {name.split("/")[1] for name in ZipFile(archive).namelist()}
    assert rooms == {"__init__.py", "errors.py", "columns", "runtime", "sources", "tracking"}


def test_load_model_runs_nothing_from_the_folder(model, folder, monkeypatch):
    for code in folder.glob("code/*.*"):
        code.write_text("raise SystemExit")
    monkeypatch.setenv("MLFLOW_ALLOW_PICKLE_DESERIALIZATION", "false")
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.setattr(pickle, name, None)
    np.testing.assert_array_equal(load_model(folder).predict(NEW), model.predict(NEW))


def test_a_folder_needs_neither_mlflow_nor_telemetry(saved, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    program = (
        "import metacleo, os, sys; winner = metacleo.load_model(sys.argv[1]).winner_;"
        "winner.predictor.answers(winner.predictor.parser.example());"
        "print(*sys.modules, *os.environ)"
    )
    seen = set(python(program, saved, HOME=str(tmp_path), XDG_CACHE_HOME=str(tmp_path)))
    assert "onnxruntime" in seen
    assert not seen & {"mlflow", "onnx", "lightgbm", "metacleo.migrations", "ORT_DISABLE_TELEMETRY"}
    assert not list(tmp_path.iterdir())  # ONNX Runtime's telemetry would write a device id


@pytest.mark.parametrize("load", [load_model, mlflow.pyfunc.load_model])
def test_damage_to_any_file_is_refused(folder, load):
    for file in (folder / "data").iterdir():
        whole, middle = file.read_bytes(), file.stat().st_size // 2
        flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
        for damaged in (flipped, whole[:middle], b"", None):
            file.unlink() if damaged is None else file.write_bytes(damaged)
            with pytest.raises(ValueError, match="damaged"):
                load(str(folder))
        file.write_bytes(whole)


@pytest.mark.parametrize("name", ["MLmodel", "data/manifest.json"])
def test_a_newer_model_is_refused(folder, name):
    file = folder / name
    file.write_text(re.sub(r'(format_version"?: )2', r"\g<1>3", file.read_text()))
    with pytest.raises(MetaCLEOError, match=r"newer metacleo.* format 3"):
        load_model(folder)


def test_a_newer_parser_is_refused(folder):
    files = dict(read_files(folder))
    files["columns.json"] = files["columns.json"].replace(b'"version": 2', b'"version": 99')
    write_files(files, folder)
    with pytest.raises(MetaCLEOError, match="newer metacleo"):
        load_model(folder)


def test_models_of_two_releases_work_side_by_side(saved, tmp_path):
    """The other release is a copy of this one that names its answers otherwise."""
    other = shutil.copytree(Path(metacleo.__file__).parent, tmp_path / "metacleo")
    source = other / "runtime" / "predictor.py"
    source.write_text(source.read_text().replace('["prediction", *', '["verdict", *'))
    program = "import metacleo, sys; metacleo.load_model(sys.argv[1]).save(sys.argv[2])"
    subprocess.run([sys.executable, "-c", program, saved, "later"], cwd=tmp_path, check=True)
    models = [mlflow.pyfunc.load_model(str(path)) for path in (saved, tmp_path / "later", saved)]
    assert [model.predict(NEW).columns[0] for model in models] == [
        "prediction",
        "verdict",
        "prediction",
    ]
    assert sys.modules["metacleo"] is metacleo


def test_nothing_in_the_folder_depends_on_the_system(saved):
    """Windows has other rules for names, and reads text in a legacy encoding."""
    files = [path for path in saved.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    names = [path.relative_to(saved).as_posix() for path in files]
    assert len({name.lower() for name in names}) == len(names)
    assert all(re.fullmatch(r"[\w./-]{1,80}", name) for name in names)
    assert not any(path.is_symlink() for path in files)
    for path in files:
        if path.suffix not in (".onnx", ".npz", ".zip"):
            assert path.read_bytes().isascii() and str(saved.parent) not in path.read_text()
    program = (
        "import mlflow, sys; model = mlflow.pyfunc.load_model(sys.argv[1]);"
        "print(ascii(model.predict(model.input_example).columns[1]))"
    )
    legacy = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert " ".join(python(program, saved, **legacy)) == ascii("probability_blÿbt 留")
