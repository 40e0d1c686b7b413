"""A winner in an environment that was installed from its requirements and nothing else."""

import io
import subprocess
import sys
import venv

import pandas as pd
import requests

from metacleo.jobs.predict import predict
from metacleo.learners.catalogue import LEARNERS
from tests.samples import customers, fitted, recipe_of
from tests.servers import serving
from tests.stores import work_in

PREDICT = """
import importlib.util, mlflow, pandas
for absent in ("metacleo", "sklearn", "lightgbm", "catboost", "scipy", "onnx"):
    assert importlib.util.find_spec(absent) is None, absent
table = pandas.concat([pandas.read_csv("table.csv")] * 120)  # enough for several threads
print(mlflow.pyfunc.load_model("model").predict(table)[-230:].to_csv(index=False))
"""


def test_a_model_predicts_and_serves_with_only_what_it_lists(tmp_path, monkeypatch):
    work_in(tmp_path, monkeypatch)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    X, y = customers(200)
    X = X.assign(remark=X.town + " at " + X.age.astype(str))
    X, y = pd.concat([X, X[:30]]), pd.concat([y, y[:30]])
    X.to_csv("table.csv", index=False)
    fitted(X, y, recipe_of(*LEARNERS), stored_rows=True)[1].save("model")
    expected = predict("model", "table.csv")

    venv.create("clean", symlinks=True)
    python = str(tmp_path / "clean" / "bin" / "python")
    install = ["install", "--python", python, "-q", "-r", "model/requirements.txt"]
    subprocess.run([sys.executable, "-m", "uv", "pip", *install], check=True)
    answer = pd.read_csv(io.BytesIO(subprocess.check_output([python, "-c", PREDICT])))
    pd.testing.assert_frame_equal(answer, expected)

    monkeypatch.setenv("PATH", str(tmp_path / "clean" / "bin"), prepend=":")
    monkeypatch.setattr("tests.servers.MLFLOW", [python, "-m", "mlflow"])
    with serving("models", "serve", "-m", "model", "--env-manager", "local") as address:
        rows, csv = X.to_csv(index=False), {"Content-Type": "text/csv"}
        served = requests.post(f"{address}/invocations", rows, headers=csv, timeout=60)
    pd.testing.assert_frame_equal(pd.DataFrame(served.json()["predictions"]), expected)
