"""A winner where metacleo is not installed."""

import io
import subprocess
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

import pandas as pd
from mlflow.artifacts import download_artifacts
from packaging.requirements import Requirement

from metacleo.jobs.suggest import suggest
from tests.samples import customers
from tests.stores import work_in

PREDICT = """
import importlib.util, mlflow, pandas
assert importlib.util.find_spec("metacleo") is None
print(mlflow.pyfunc.load_model("model").predict(pandas.read_csv("table.csv")).to_csv(index=False))
"""


def link_only(requirements, folder):
    """A new environment with these packages and all they require, linked from ours."""
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    wanted, linked = [Requirement(line) for line in requirements], set()
    while wanted:
        if str(requirement := wanted.pop()) in linked:
            continue
        linked.add(str(requirement))
        package = distribution(requirement.name)
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(package.locate_file(top))
        extras = [{"extra": extra} for extra in ("", *requirement.extras)]
        needed = map(Requirement, package.requires or [])
        wanted += [one for one in needed if not one.marker or any(map(one.marker.evaluate, extras))]
    return folder / "bin" / "python"


def test_a_model_predicts_with_only_what_it_lists(tmp_path, monkeypatch):
    work_in(tmp_path, monkeypatch)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    X, y = customers(200)
    X.assign(remark=X.town + " at " + X.age.astype(str), label=y).to_csv("table.csv", index=False)
    result = suggest("table.csv", "label", {"strategy": "nearest"}, remember=False)
    download_artifacts(result.model_uri, dst_path="model")
    python = link_only(Path("model/requirements.txt").read_text().split(), tmp_path / "clean")
    answer = pd.read_csv(io.BytesIO(subprocess.check_output([python, "-c", PREDICT])))
    pd.testing.assert_frame_equal(
        answer, result.model.predictor_.predict_frame(pd.read_csv("table.csv"))
    )
