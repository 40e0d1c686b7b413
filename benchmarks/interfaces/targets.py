"""`suggest` beyond the bare fit, and `repository seed` per ensemble, beside the release."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.interfaces.tables import LABEL, LARGE, SMALL, table_file
from benchmarks.interfaces.timing import METACLEO, RELEASE, SIDES, TODAY, in_new_folder, show, timed

_MOST_IMPORTS, _MOST_OF_RELEASE = 2.5, 0.25
_LARGE_BUDGET = 10  # seconds, which keeps this part short; `large` gives the fit its usual time


def targets() -> None:
    unit = min(timed("-c", "import mlflow") for _ in range(3)).seconds
    show("import mlflow", unit)
    for side in SIDES:
        with in_new_folder():
            _suggest(side, unit)
    _seed()


def tall_fit() -> None:
    tables = table_file(LARGE), table_file(LARGE, seed=1)
    then, now = (_probe("scored_fit", *map(str, tables), side=side) for side in SIDES)
    for name, value in now.items():
        print(f"{LARGE:,} rows, {name}: {value:.4f}, {value / then[name]:.3f} of {then[name]:.4f}")


def _suggest(side: str, unit: float) -> None:
    small, large = table_file(SMALL), table_file(LARGE)
    fits = [(small, {})] * 3 + [(large, {"time_budget": _LARGE_BUDGET})]
    bare = _probe("bare_fits", *(json.dumps(fit, default=str) for fit in fits), side=side)
    words = (*METACLEO, "suggest", f"--target={LABEL}", "--report=report.html")
    show(
        f"{side}: suggest on an empty store",
        timed(*words, small, "--no-remember", side=side).seconds,
    )
    on_small = min(_then_undone(*words, small, side=side) for _ in range(2))
    on_large = timed(*words, large, f"--time-budget={_LARGE_BUDGET}", side=side).seconds
    for rows, whole, fit in ((SMALL, on_small, min(bare[1:3])), (LARGE, on_large, bare[3])):
        beyond = f"{(whole - fit) / unit:.2f} times import mlflow; target {_MOST_IMPORTS}"
        show(f"{side}: suggest, {rows:,} rows", whole, f"beyond its fit of {fit:.1f} s, {beyond}")


def _then_undone(*words: object, side: str) -> float:
    """The store is put back, or a second suggestion would find its task remembered."""
    with TemporaryDirectory() as kept:
        shutil.copytree(Path.cwd(), kept, dirs_exist_ok=True)
        seconds = timed(*words, side=side).seconds
        shutil.copytree(kept, Path.cwd(), dirs_exist_ok=True)
    return seconds


def _seed() -> None:
    costs = {}
    for side in SIDES:
        with in_new_folder():
            cost = _probe("seeding", side=side)
        costs[side] = cost | {"kB": cost["kB of database"] + cost["kB of files"]}
    for unit, now in costs[TODAY].items():
        then, target = costs[RELEASE][unit], f"; target {_MOST_OF_RELEASE}" * (unit in ("ms", "kB"))
        print(f"seed, per ensemble: {now:.1f} {unit}, {now / then:.2f} of {then:.1f}{target}")


def _probe(*words: str, side: str) -> Any:
    return json.loads(timed("-m", "benchmarks.interfaces.probes", *words, side=side).output)
