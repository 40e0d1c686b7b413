"""The part of `model_format` that runs in a process with either release's metacleo on the path."""

import json
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mlflow
import numpy as np
import pandas as pd

from metacleo import MetaCLEOClassifier

RELEASE, SAME, DEFAULT = "e5f8955", "same", "default"  # each is also a model's folder


def fit_release(X: pd.DataFrame, y: pd.Series) -> dict[str, Any]:
    from metacleo.tables.imprint import Imprint
    from metacleo.tracking.origin import Origin, Setup
    from metacleo.tracking.winner import Winner, save_winner

    model = MetaCLEOClassifier(stored_rows=True).fit(X, y)
    Path("recipe.json").write_text(model.ensemble_.recipe.model_dump_json())
    score, setup = model.score_, Setup(target=str(y.name))
    origin = Origin(run_id="", setup=setup, digest="", score=score, **vars(score))
    imprint = Imprint.of(model.predictor_.schema.parse(X))
    save_winner(Winner(model.predictor_, origin, imprint), path=RELEASE)
    return {RELEASE: model}


def fit_today(X: pd.DataFrame, y: pd.Series) -> dict[str, Any]:
    from metacleo.ensembles.recipe import Recipe
    from metacleo.fitting import Start, fit_table
    from metacleo.options import Options
    from metacleo.repository.seed import SeedRepository
    from metacleo.sources.examples import Examples

    start = Start(Recipe.model_validate_json(Path("recipe.json").read_text()))
    options = Options(stored_rows=True, max_latency_ms=1000)  # one model for each member
    fit = fit_table(Examples(X, y, None, {}), options, SeedRepository(), start)
    models = {SAME: MetaCLEOClassifier().adopt(fit.winner), DEFAULT: MetaCLEOClassifier().fit(X, y)}
    for name, model in models.items():
        model.save(name)
    return models


def row_milliseconds(predict: Callable[[Any], object], rows: list[Any]) -> float:
    """Of processor time, since one row takes one thread."""
    ends = [time.thread_time()]
    for row in rows:
        predict(row)
        ends.append(time.thread_time())
    return 1000 * float(np.median(np.diff(ends)))


def measure(models: dict[str, Any], X: pd.DataFrame) -> dict[str, dict[str, float]]:
    rows, figures = [X[row : row + 1] for row in range(150)], {}
    for name, model in models.items():
        served = mlflow.pyfunc.load_model(name)
        needed = served.metadata.get_input_schema().input_names()  # it would warn of any other
        requests = [row[needed] for row in rows]
        figures[name] = {
            "One row in Python, ms": row_milliseconds(model.predict_proba, rows),
            "One row through pyfunc, ms": row_milliseconds(served.predict, requests),
            "  without MLflow's part": row_milliseconds(served.get_raw_model().predict_frame, rows),
        }
    return figures


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    table = pd.read_pickle("table.pickle")
    fit = fit_release if sys.argv[1] == RELEASE else fit_today
    features = table.iloc[:, :-1]
    print(json.dumps(measure(fit(features, table.iloc[:, -1]), features)))
