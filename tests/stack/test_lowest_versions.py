"""The main job, where each library that we name is as old as `pyproject.toml` allows."""

import os
import subprocess
import sys
import venv
from pathlib import Path

from tests.stores import work_in

PROJECT = Path(__file__).parents[2]


def test_the_main_job_runs_on_the_lowest_versions(tmp_path, monkeypatch):
    venv.create(tmp_path / "lowest", symlinks=True)
    python = tmp_path / "lowest" / "bin" / "python"
    lowest = ["--resolution", "lowest-direct", "--requirements", PROJECT / "pyproject.toml"]
    install = ["-m", "uv", "pip", "install", "--quiet", "--python", python, *lowest]
    subprocess.run([sys.executable, *install], check=True)
    work_in(tmp_path, monkeypatch)
    environment = os.environ | {"PYTHONPATH": str(PROJECT)}
    subprocess.run([python, "-m", "tests.stack.lowest_job"], env=environment, check=True)
