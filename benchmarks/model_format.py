"""Predicting through every door, beside release e5f8955: python -m benchmarks.model_format

The release chooses a recipe. "same" is today's model of that recipe, with one model for each member
as the release has. "default" is what today's fit chooses, which often averages its fold models.
TABLES are names of public tables, or numbers of rows of made-up ones. Only the first is served.
"""

import json
from functools import partial
from pathlib import Path
from subprocess import DEVNULL
from timeit import repeat

import click
import numpy as np
import pandas as pd
import requests

from benchmarks.interfaces.tables import table_file
from benchmarks.interfaces.timing import (
    METACLEO,
    RELEASE,
    SIDES,
    TODAY,
    Timed,
    in_new_folder,
    timed,
)
from benchmarks.tasks import DATA
from metacleo import read_table
from tests.servers import serving

FEW_ROWS, DISTINCT_ROWS = 1000, 50_000


def table_of(name: str) -> pd.DataFrame:
    """A number stands for a made-up table of so many rows."""
    if name.isdigit():
        return read_table(table_file(int(name)))
    return pd.read_parquet(DATA / f"{name}.parquet")


def command(model: str, file: str) -> Timed:
    side = RELEASE if model == RELEASE else TODAY
    return timed(*METACLEO, "predict", model, file, "--output", "scores.csv", side=side)


def served(model: str, X: pd.DataFrame) -> dict[str, float]:
    figures = {}
    words = ("models", "serve", f"--model-uri={model}", "--env-manager=local")
    with serving(*words, stdout=DEVNULL, stderr=DEVNULL) as address:
        for name, rows, calls in (("one row", 1, 40), ("1,000 rows", FEW_ROWS, 5)):
            body = f'{{"dataframe_split": {X[:rows].to_json(orient="split", date_format="iso")}}}'
            headers = {"Content-Type": "application/json"}
            post = partial(requests.post, f"{address}/invocations", body, headers=headers)
            post().raise_for_status()
            figures[f"Served, {name}, ms"] = 1000 * float(
                np.median(repeat(post, number=1, repeat=calls))
            )
    return figures


def measure(table: pd.DataFrame, rows: int, is_served: bool) -> pd.DataFrame:
    """By door and by model. The models are saved in the working folder."""
    table.to_pickle("table.pickle")
    figures: dict[str, dict[str, float]] = {}
    for side in SIDES:
        figures |= json.loads(timed("-m", "benchmarks.saved_models", side, side=side).output)
    X = table.iloc[:, :-1].sample(DISTINCT_ROWS, replace=True, random_state=0)
    X[:FEW_ROWS].to_csv("few.csv", index=False)
    header, _, lines = X.to_csv(index=False).partition("\n")
    Path("many.csv").write_text(f"{header}\n{lines * (rows // len(X))}")
    for model, own in figures.items():
        few, many = command(model, "few.csv"), command(model, "many.csv")
        own |= {
            "The command, 1,000 rows, s": few.seconds,
            "  processor s on 1,000": few.processor_seconds,
            f"The command, {rows:,} rows, s": many.seconds,
            "  processor s": many.processor_seconds,
            "  s beyond those for 1,000": many.seconds - few.seconds,
            "  GB": many.gigabytes,
        } | (served(model, X) if is_served else {})
    return pd.DataFrame(figures)


@click.command(help=__doc__)
@click.argument("tables", nargs=-1)
@click.option("--rows", type=click.IntRange(DISTINCT_ROWS), default=200_000, show_default=True)
def main(tables: tuple[str, ...], rows: int) -> None:
    print("Targets for same: one row 0.5; the command 0.4 on 1,000 rows and 0.6 on a million.")
    for place, name in enumerate(tables or ("300", "eucalyptus", "adult")):
        with in_new_folder():
            figures = measure(table_of(name), rows - rows % DISTINCT_ROWS, is_served=not place)
        ratios = figures.drop(columns=RELEASE).div(figures[RELEASE], axis=0).add_suffix(", ratio")
        print(
            f"\n{figures.join(ratios).round(2).rename_axis(columns=name).to_string()}", flush=True
        )


if __name__ == "__main__":
    main()
