"""The graph beside e5f8955's pickle, for the same recipes: python -m benchmarks.model_format

Each side runs in a process of its own, on two cores. The release chooses the recipe.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.tasks import CACHE, DATA, ROOT

RELEASE = "e5f8955"
PUBLIC = ("credit-g", "eucalyptus", "phoneme", "adult")
MILLION = 1_000_000


def release_folder() -> Path:
    folder = CACHE / RELEASE
    if not folder.exists():
        folder.mkdir(parents=True)
        archive = subprocess.check_output(["git", "archive", RELEASE, "metacleo"], cwd=ROOT)
        subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
    return folder


def tables() -> dict[str, pd.DataFrame]:
    from benchmarks.interfaces import table_file
    from metacleo import read_table

    found = {f"made up, {rows:,} rows": read_table(table_file(rows)) for rows in (300, 20_000)}
    found |= {name: pd.read_parquet(DATA / f"{name}.parquet") for name in PUBLIC}
    text = pd.read_csv(DATA / "text" / "index.csv").query("kind == 'classification'").name.iloc[0]
    return found | {text: pd.read_parquet(DATA / "text" / f"{text}.parquet")}


def measure(side: str, folder: Path) -> dict[str, float]:
    """Runs with that side's metacleo on the path."""
    from metacleo import MetaCLEOClassifier

    table, recipe_file = pd.read_pickle(folder / "table.pickle"), folder / "recipe.json"
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    import catboost  # noqa: F401  (imports are not fitting time)
    import lightgbm  # noqa: F401

    start = time.perf_counter()
    model = MetaCLEOClassifier(stored_rows=True).fit(X, y)
    figures = {"fit": time.perf_counter() - start}
    if side == RELEASE:
        recipe_file.write_text(model.ensemble_.recipe.model_dump_json())
    else:
        start = time.perf_counter()
        model.winner_.predictor.graph.open()
        figures["graph"] = time.perf_counter() - start
        model = _of_recipe(X, y, recipe_file.read_text())
    rows = [X[row : row + 1] for row in range(300)]
    model.predict_proba(rows[0])
    figures["row"] = np.median([_seconds(model.predict_proba, row) for row in rows])
    many = X.sample(MILLION, replace=True, random_state=0, ignore_index=True)
    return figures | {"million": _seconds(model.predict_proba, many)}


def _of_recipe(X: pd.DataFrame, y: pd.Series, recipe: str) -> object:
    from metacleo import MetaCLEOClassifier
    from metacleo.ensembles.recipe import Recipe
    from metacleo.fitting import Start, fit_table
    from metacleo.options import Options
    from metacleo.repository.seed import SeedRepository
    from metacleo.sources.examples import Examples

    start = Start(Recipe.model_validate_json(recipe))
    options = Options(stored_rows=True, max_latency_ms=1000)  # refitted members, as the release has
    fit = fit_table(Examples(X, y, None, {}), options, SeedRepository(), start)
    return MetaCLEOClassifier().adopt(fit.winner)


def _seconds(predict: object, rows: pd.DataFrame) -> float:
    start = time.perf_counter()
    predict(rows)
    return time.perf_counter() - start


def _in_process(side: str, folder: str) -> dict[str, float]:
    path = os.pathsep.join(map(str, [release_folder() if side == RELEASE else ROOT, ROOT]))
    words = [sys.executable, "-m", "benchmarks.model_format", side, folder]
    return json.loads(
        subprocess.check_output(words, cwd=folder, env=os.environ | {"PYTHONPATH": path})
    )


def main() -> None:
    print("Targets, over the release: one row 0.5, a million 1.0; the graph 1.0 of its allowance")
    for name, table in tables().items():
        with TemporaryDirectory() as folder:
            table.to_pickle(Path(folder, "table.pickle"))
            old, new = _in_process(RELEASE, folder), _in_process("now", folder)
        print(
            f"{name:22} one row {1000 * new['row']:.2f} ms, {new['row'] / old['row']:.2f}; "
            f"a million {new['million']:.1f} s, {new['million'] / old['million']:.2f}; "
            f"fit {new['fit']:.1f} s, {new['fit'] / old['fit']:.2f}; graph {new['graph']:.2f} s, "
            f"{new['graph'] / (0.1 * new['fit'] + 0.6):.2f}",
            flush=True,
        )


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]))))
    else:
        main()
