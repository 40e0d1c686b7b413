"""Running today's code or the release's in a process of its own, and timing it."""

import os
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from subprocess import PIPE, check_output
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil

from benchmarks.tasks import CACHE, ROOT

RELEASE, TODAY = "e5f8955", "today"
SIDES = (RELEASE, TODAY)
METACLEO = ("-c", "from metacleo.cli import main; main(prog_name='metacleo')")
_DISTRUSTED = 3  # the exit status of a command that did its work and raises an alarm


@dataclass(frozen=True, order=True)
class Timed:
    seconds: float
    processor_seconds: float
    gigabytes: float  # at the peak, with its child processes
    output: str


def release_folder() -> Path:
    folder = CACHE / RELEASE
    if not folder.exists():
        folder.mkdir(parents=True)
        archive = check_output(["git", "archive", RELEASE, "metacleo"], cwd=ROOT)
        check_output(["tar", "x", "-C", folder], input=archive)
    return folder


def timed(*words: object, side: str = TODAY) -> Timed:
    """Runs Python with these arguments."""
    path = os.pathsep.join(map(str, [release_folder()] * (side == RELEASE) + [ROOT]))
    run = partial(psutil.Popen, stdout=PIPE, stderr=PIPE, text=True)
    start, used, peak = time.perf_counter(), _processor_seconds(), 0
    process = run([sys.executable, *map(str, words)], env=os.environ | {"PYTHONPATH": path})
    with ThreadPoolExecutor(1) as reader:
        reading = reader.submit(process.communicate)
        while not wait([reading], 0.2).done:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))
    output, errors = reading.result()
    if process.returncode not in (0, _DISTRUSTED):
        raise RuntimeError(f"{words} failed:\n{errors}")
    return Timed(time.perf_counter() - start, _processor_seconds() - used, peak / 1e9, output)


def _processor_seconds() -> float:
    return os.times().children_user + os.times().children_system


@contextmanager
def in_new_folder() -> Iterator[None]:
    """The store and the caches are made there."""
    with TemporaryDirectory() as folder, chdir(folder), patch.dict(os.environ):
        os.environ["XDG_CACHE_HOME"] = str(Path(folder, "cache"))
        os.environ.pop("MLFLOW_TRACKING_URI", None)
        yield


def show(what: str, seconds: float, remark: str = "") -> None:
    print(f"{what:<44}{seconds:>8.3f} s  {remark}", flush=True)
