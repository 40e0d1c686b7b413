"""How well complexity is predicted for whole tables, with their families held out.

python -m benchmarks.predicted_complexity            # compare the regressors
python -m benchmarks.predicted_complexity --rebuild  # write the model that ships
"""

import argparse
from collections.abc import Callable

import pandas as pd
from sklearn.model_selection import GroupKFold

from benchmarks.predicted_complexity_base import meta_base
from benchmarks.predicted_complexity_regressors import MEASURES, REGRESSORS, whole_tables
from benchmarks.tasks import ROOT
from metacleo.profiling.complexity.model import MODEL_FILE, ComplexityModel

FOLDS = 5


def held_out(
    regressor: Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame], base: pd.DataFrame
) -> pd.DataFrame:
    folds = GroupKFold(FOLDS).split(base, groups=base.index.get_level_values("family"))
    return pd.concat(
        regressor(base.iloc[train], whole_tables(base.iloc[test])) for train, test in folds
    )


def show_scores(title: str, predictions: dict[str, pd.DataFrame], exact: pd.DataFrame) -> None:
    aligned = {name: values.loc[exact.index] for name, values in predictions.items()}
    errors = {name: ((values - exact) ** 2).mean() ** 0.5 for name, values in aligned.items()}
    correlations = {name: values.corrwith(exact) for name, values in aligned.items()}
    for what, by_regressor in (("RMSE", errors), ("Pearson correlation", correlations)):
        scores = pd.DataFrame(by_regressor)
        scores = pd.concat([scores, scores.agg(["mean", "min", "max"])])
        print(f"\n{what}: {len(exact)} {title}\n{scores.round(3).to_string()}")


def compare(base: pd.DataFrame) -> None:
    predictions = {name: held_out(regressor, base) for name, regressor in REGRESSORS.items()}
    tables = whole_tables(base)
    show_scores("whole tables", predictions, tables["exact"][MEASURES])
    # A small table's pilot is the table itself, which flatters the figures above.
    longer = tables[tables["pilot"]["row_shortfall"] > 0]
    show_scores("whole tables longer than their pilot", predictions, longer["exact"][MEASURES])
    print("\nTargets for the shipped model: a mean correlation of 0.90, and none under 0.70.")


def rebuild(base: pd.DataFrame) -> None:
    path = ROOT / "metacleo" / "profiling" / "complexity" / MODEL_FILE
    path.write_text(ComplexityModel.fit(base["pilot"], base["exact"]).model_dump_json() + "\n")
    print(f"Wrote {path.name}: {len(base)} examples, {path.stat().st_size / 1e6:.2f} MB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rebuild", action="store_true", help="write the model that ships")
    (rebuild if parser.parse_args().rebuild else compare)(meta_base())
