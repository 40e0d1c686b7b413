import ctypes
import runpy
import sys
import time

from metacleo.learners import machine
from tests.samples import customers, fitted, recipe_of


def test_windows_is_timed_by_its_fine_clock(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert runpy.run_path(machine.__file__)["work_seconds"] is time.perf_counter


def test_without_openmp_a_fit_goes_on_and_says_how_to_install_it(monkeypatch):
    def load(path, usual=ctypes.cdll.LoadLibrary):
        return usual("libgomp-absent.so.1" if "lightgbm" in str(path) else path)

    monkeypatch.setattr(ctypes.cdll, "LoadLibrary", load)
    for name in [name for name in sys.modules if name.partition(".")[0] == "lightgbm"]:
        monkeypatch.delitem(sys.modules, name)
    model = fitted(*customers(100), recipe_of("lda", "lightgbm"), n_jobs=1)[1]
    (told,) = [one["message"] for one in model.warnings_ if one["kind"] == "member"]
    assert "apt-get install libgomp1" in told
