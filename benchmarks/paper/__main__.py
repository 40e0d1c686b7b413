"""Each experiment beside what the paper's section 4 states. It gives its figures only as plots."""

from time import process_time

import numpy as np
import pandas as pd
from pymfe.mfe import MFE
from scipy.stats import friedmanchisquare, studentized_range
from sklearn.base import clone

from benchmarks.paper.meta_base import cached, meta_base
from benchmarks.paper.predictions import GROUPS, predicted_measures, stacking_errors
from benchmarks.predicted_complexity_regressors import LEARNERS, MEASURES, scaling
from benchmarks.publishing import PUBLISHED, Findings, main, panels

_STATED = {
    "random": "near 0",
    "mean": "near 0",
    "DWNN": "third",
    "SVR": "second",
    "forest": "best: near 0.9; L1 near 0.7",
    "shipped": "",
}


def regressors() -> Findings:
    exact = meta_base()["exact"][MEASURES]
    predicted = {name: predicted_measures(name) for name in _STATED}
    errors = pd.DataFrame({k: ((v - exact) ** 2).mean() ** 0.5 for k, v in predicted.items()})
    correlations = pd.DataFrame({k: v.corrwith(exact) for k, v in predicted.items()})
    summary = {"RMSE": errors.mean(), "r": correlations.mean(), "lowest r": correlations.min()}
    figure, (left, right) = panels(2)
    errors.plot.box(ax=left, ylabel="RMSE of the 17 measures", rot=30)
    correlations.plot.box(ax=right, ylabel="Correlation with the exact value", rot=30)
    right.axhline(0.9, label="published, forest", **PUBLISHED)
    right.legend(loc="lower right")
    tables = {
        f"Over the measures, on {len(exact)} tables": pd.DataFrame(
            summary | {"published": _STATED}
        ),
        "Correlation by measure": correlations,
    }
    return Findings(tables, figure)


@cached
def _forests() -> tuple[pd.Series, float]:
    """The features' mean importance, and the seconds that the forests take to predict a table."""
    base, scaler = meta_base(), scaling()
    X = scaler.fit_transform(base["standard"])
    forests = [clone(LEARNERS["forest"]).fit(X, base["exact"][name]) for name in MEASURES]
    start = process_time()
    for forest in forests:
        forest.predict(X[:1])
    seconds = process_time() - start
    importances = np.mean([forest.feature_importances_ for forest in forests], axis=0)
    return pd.Series(importances, scaler.get_feature_names_out()), seconds


def importance() -> Findings:
    top = _forests()[0].nlargest(15)
    groups = {
        name: group
        for group in ("general", "statistical", "info-theory", "landmarking", "model-based")
        for name in MFE.valid_metafeatures(groups=[group])
    }
    table = pd.DataFrame({"importance": top, "group": [groups[n.split(".")[0]] for n in top.index]})
    table["published as a leading group"] = table.group.isin(["landmarking", "info-theory"])
    figure, (axes,) = panels(1)
    figure.set_figwidth(7)
    colours = np.where(table["published as a leading group"], "C0", "#999999")
    axes.barh(table.index + " (" + table.group + ")", top, color=colours)
    axes.invert_yaxis()
    axes.set_xlabel("Importance; blue: the paper's two leading groups")
    return Findings({"The 15 most important meta-features": table}, figure)


def stacking() -> Findings:
    errors = stacking_errors().unstack("group")[list(GROUPS)]
    tests = errors.groupby(["regressor", "classifier"]).apply(_friedman)
    counts = tests.drop(columns="p").groupby("regressor").sum()
    stated = "PCM beats STD in 7 of the 10 of DWNN and SVR; PCM and CM never differ"
    figure, row = panels(3, sharey=True)
    for axes, (regressor, of_regressor) in zip(row, errors.groupby("regressor"), strict=True):
        of_regressor.plot.box(ax=axes, title=regressor, rot=40, showfliers=False)
    row[0].set_ylabel("RMSE of a classifier's accuracy")
    tables = {
        "Mean RMSE": errors.groupby("regressor").mean(),
        "Mean RMSE by classifier": errors.groupby(["regressor", "classifier"]).mean(),
        "Friedman tests over the folds, with Nemenyi's test at 95%": tests,
        f"Classifiers of 5 with each difference. Published: {stated}": counts,
    }
    return Findings(tables, figure)


def _friedman(errors: pd.DataFrame) -> pd.Series:
    folds, groups = errors.shape
    p, ranks = friedmanchisquare(*errors.T.to_numpy()).pvalue, errors.rank(axis=1).mean()
    critical = (
        studentized_range.ppf(0.95, groups, np.inf) * (groups * (groups + 1) / 12 / folds) ** 0.5
    )
    pairs = [("PCM", "STD"), ("STD", "PCM"), ("CM", "PCM"), ("CM", "STD"), ("our PCM", "STD")]
    wins = {f"{a} beats {b}": int(p < 0.05 and ranks[b] - ranks[a] > critical) for a, b in pairs}
    return pd.Series({"p": p, **wins})


def times() -> Findings:
    measured = meta_base()["seconds"]
    seconds = pd.DataFrame(
        {
            "STD": measured.standard,
            "CM": measured.exact,
            "PCM": measured.standard + _forests()[1],
            "our PCM": measured.predicted,
            "classifiers": measured.accuracy,
        }
    )
    stated = {("CM", "STD"): 94, ("CM", "classifiers"): 24, ("PCM", "classifiers"): 4}
    pairs = [*stated, ("our PCM", "STD"), ("our PCM", "classifiers"), ("our PCM", "CM")]
    slower = {
        f"{a} slower than {b}": [100 * (seconds[a] > seconds[b]).mean(), stated.get((a, b))]
        for a, b in pairs
    }
    figure, row = panels(2, sharey=True)
    for axes, rival in zip(row, ("STD", "classifiers"), strict=True):
        for name in ("CM", "PCM", "our PCM"):
            axes.scatter(seconds[rival], seconds[name], s=8, label=name)
        axes.plot([0.01, 10], [0.01, 10], **PUBLISHED)
        axes.set(xscale="log", yscale="log", xlabel=f"Seconds for {rival}")
    row[0].set_ylabel("Seconds for the measures")
    row[0].legend()
    tables = {
        "Processor seconds": seconds.agg(["median", "max"]),
        "Share of tables, %": pd.DataFrame(slower, ["ours", "published"], dtype=float).T,
    }
    return Findings(tables, figure)


if __name__ == "__main__":
    experiments = (regressors, importance, stacking, times)
    main("paper", {experiment.__name__: experiment for experiment in experiments})
