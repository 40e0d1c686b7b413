"""An experiment's tables and plot: printed, logged to MLflow, and drawn into the manual."""

import argparse
import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

import mlflow
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.tasks import CACHE, ROOT

PUBLISHED = {"color": "#555555", "linestyle": "--"}


class Findings(NamedTuple):
    tables: dict[str, pd.DataFrame]
    figure: Figure


def panels(count: int, **options: bool) -> tuple[Figure, list]:
    figure = Figure((1 + 3.6 * count, 3.6), dpi=100, layout="constrained")
    row = figure.subplots(1, count, squeeze=False, **options)[0]
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, list(row)


def main(source: str, experiments: Mapping[str, Callable[[], Findings]]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("experiment", nargs="?", choices=experiments, help="by default all")
    chosen = parser.parse_args().experiment
    for name in [chosen] if chosen else experiments:
        _publish(f"{source}-{name}", experiments[name]())


def _publish(name: str, findings: Findings) -> None:
    if "MLFLOW_TRACKING_URI" not in os.environ:
        mlflow.set_tracking_uri(f"sqlite:///{CACHE / 'benchmarks.db'}")
        if not mlflow.get_experiment_by_name("metacleo-benchmarks"):
            mlflow.create_experiment("metacleo-benchmarks", str(CACHE / "mlruns"))
    mlflow.set_experiment("metacleo-benchmarks")
    path = ROOT / "docs" / "images" / f"{name}.png"
    findings.figure.savefig(path)
    with mlflow.start_run(run_name=name):
        mlflow.log_artifact(str(path))
        for number, (title, table) in enumerate(findings.tables.items(), 1):
            print(f"\n{title}\n{table.round(4).to_string()}")
            mlflow.log_text(f"# {title}\n{table.to_csv()}", f"table-{number}.csv")
