"""The main job, where each library that we name is as old as `pyproject.toml` allows."""

import os
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement

from tests.stores import work_in

PROJECT = Path(__file__).parents[2]


def test_the_main_job_runs_on_the_lowest_versions(tmp_path, monkeypatch):
    venv.create(tmp_path / "lowest", symlinks=True)
    python = tmp_path / "lowest" / "bin" / "python"
    lowest = ["--resolution", "lowest-direct", "--editable", PROJECT]
    install = ["-m", "uv", "pip", "install", "--quiet", "--python", python, *lowest]
    subprocess.run([sys.executable, *install], check=True)
    floors = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    (libraries,) = tmp_path.glob("lowest/lib/*/site-packages")
    for floor in map(Requirement, floors):
        (installed,) = distributions(name=floor.name, path=[str(libraries)])
        (least,) = floor.specifier
        assert installed.version.split(".")[:2] == least.version.split(".")[:2], floor
    (tmp_path / "a project").mkdir()
    work_in(tmp_path / "a project", monkeypatch)
    environment = os.environ | {"PYTHONPATH": str(PROJECT)}
    subprocess.run([python, "-m", "tests.stack.lowest_job"], env=environment, check=True)
