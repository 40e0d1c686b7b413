"""Predicting through every door, beside release e5f8955: python -m benchmarks.model_format

The release chooses a recipe. "same" is today's model of that recipe, with one model for each member
as the release has. "default" is what today's fit chooses, which averages its fold models.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

import click
import numpy as np
import pandas as pd
import requests

from benchmarks.interfaces.tables import table_file
from benchmarks.tasks import CACHE, DATA, ROOT
from metacleo import read_table
from tests.servers import METACLEO, serving

RELEASE = "e5f8955"
MODELS = (RELEASE, "same", "default")
FEW_ROWS = 1000


def release_folder() -> Path:
    folder = CACHE / RELEASE
    if not folder.exists():
        folder.mkdir(parents=True)
        archive = subprocess.check_output(["git", "archive", RELEASE, "metacleo"], cwd=ROOT)
        subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
    return folder


def table_of(name: str) -> pd.DataFrame:
    """A number stands for a made-up table of so many rows."""
    if name.isdigit():
        return read_table(table_file(int(name)))
    return pd.read_parquet(DATA / f"{name}.parquet")


def output_of(model: str, *words: object) -> bytes:
    """Of a program that has the metacleo of that `model` on its path."""
    path = os.pathsep.join(map(str, [release_folder() if model == RELEASE else ROOT, ROOT]))
    process = subprocess.run(
        [*map(str, words)], env=os.environ | {"PYTHONPATH": path}, capture_output=True
    )
    assert not process.returncode, process.stderr.decode()
    return process.stdout


def command_seconds(model: str, file: str) -> float:
    start = time.perf_counter()
    output_of(model, *METACLEO, "predict", model, file, "--output", "scores.csv")
    return time.perf_counter() - start


def served_seconds(model: str, X: pd.DataFrame) -> dict[str, float]:
    figures = {}
    with serving("models", "serve", f"--model-uri={model}", "--env-manager=local") as address:
        for name, rows, calls in (("one row", 1, 40), ("1,000 rows", FEW_ROWS, 5)):
            body = f'{{"dataframe_split": {X[:rows].to_json(orient="split", date_format="iso")}}}'
            headers = {"Content-Type": "application/json"}
            post = partial(requests.post, f"{address}/invocations", body, headers=headers)
            post().raise_for_status()
            figures[f"Served, {name}"] = float(np.median(repeat(post, number=1, repeat=calls)))
    return figures


def measure(table: pd.DataFrame, rows: int, is_served: bool) -> pd.DataFrame:
    """Seconds by door and by model. The models are saved in the working folder."""
    table.to_pickle("table.pickle")
    figures: dict[str, dict[str, float]] = {}
    for side in MODELS[:2]:
        figures |= json.loads(
            output_of(side, sys.executable, "-m", "benchmarks.saved_models", side)
        )
    X = table.iloc[:, :-1].sample(FEW_ROWS * 10, replace=True, random_state=0)
    X[:FEW_ROWS].to_csv("few.csv", index=False)
    header, _, lines = X.to_csv(index=False).partition("\n")
    Path("many.csv").write_text(f"{header}\n{lines * (rows // len(X))}")
    for model, own in figures.items():
        few, many = command_seconds(model, "few.csv"), command_seconds(model, "many.csv")
        own["The command, 1,000 rows"] = few
        own[f"The command, {rows:,} rows"] = many
        own["The same, beyond its start"] = many - few
        own |= served_seconds(model, X) if is_served else {}
    return pd.DataFrame(figures)


@click.command(help=__doc__)
@click.argument("tables", nargs=-1)
@click.option("--rows", type=click.IntRange(10 * FEW_ROWS), default=200_000, show_default=True)
def main(tables: tuple[str, ...], rows: int) -> None:
    print("Targets for same: one row 0.5; the command 0.4 on 1,000 rows and 0.6 on a million.")
    for place, name in enumerate(tables or ("300", "eucalyptus", "adult")):
        with TemporaryDirectory() as folder, chdir(folder):
            seconds = measure(table_of(name), rows, is_served=not place)
        ratios = seconds[list(MODELS[1:])].div(seconds[RELEASE], axis=0).add_suffix(", ratio")
        shown = seconds.mul(1000).round(1).add_suffix(", ms").join(ratios.round(2))
        print(f"\n{shown.rename_axis(columns=name).to_string()}", flush=True)


if __name__ == "__main__":
    main()
