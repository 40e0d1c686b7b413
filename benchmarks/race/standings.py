"""The race's results as a table and a plot."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import gmean, wilcoxon

from benchmarks.race.track import ON_AMOUNTS

US = "metacleo"
_BY_LOG_LOSS = ", log loss"


def _by_task(results: pd.DataFrame, measure: str) -> pd.DataFrame:
    """A column per contestant that optimised accuracy."""
    table = results.pivot(index="task", columns="contestant", values=measure)
    return table.loc[:, ~table.columns.str.endswith(_BY_LOG_LOSS)]


def show(results: pd.DataFrame) -> None:
    errors, seconds = _by_task(results, "error"), _by_task(results, "seconds")
    print(errors.round(4).to_string(), end="\n\n")
    print(f"{US}: mean error {errors[US].mean():.4f} in {gmean(seconds[US]):.2f} s")
    for peer in errors.columns.drop(US):
        both = errors[[US, peer]].dropna()
        lead = both[peer] - both[US]
        means, others = both.mean(), both.drop(lead.idxmax()).mean()
        print(
            f"{peer}, on {len(both)} tasks: mean error {means[peer]:.4f} in "
            f"{gmean(seconds[peer].dropna()):.2f} s\n"
            f"  our error {means[US] / means[peer] - 1:+.1%}, and "
            f"{others[US] / others[peer] - 1:+.1%} without {lead.idxmax()}, our widest lead\n"
            f"  {sum(lead > 0)} wins, {sum(lead == 0)} ties, {sum(lead < 0)} losses "
            f"(Wilcoxon p {wilcoxon(lead).pvalue:.3f}); our time "
            f"{gmean((seconds[US] / seconds[peer]).dropna()):.3f} of theirs"
        )
    unfinished = results[results.error.isna()]
    print("stopped:", ", ".join(unfinished.contestant + " on " + unfinished.task))
    losses = results.pivot(index="task", columns="contestant", values="log_loss")
    ratios = losses[US + _BY_LOG_LOSS] / losses["AutoGluon best" + _BY_LOG_LOSS]
    print(
        f"log loss over AutoGluon best's: median {ratios.median():.3f}; "
        f"lower on {sum(ratios < 1)} of {ratios.count()} tasks, in "
        f"{gmean(results.seconds[results.contestant == US + _BY_LOG_LOSS]):.1f} s"
    )
    print("median milliseconds for one row:")
    print((1000 * _by_task(results, "row_seconds").median()).round(1).to_string(header=False))


def show_amounts(results: pd.DataFrame) -> None:
    """Errors are in each label's own unit, so they are compared by their ratios."""
    results = results.assign(contestant=results.contestant.str.removesuffix(ON_AMOUNTS))
    errors, seconds = _by_task(results, "error"), _by_task(results, "seconds")
    print(errors.rdiv(errors[US], axis=0).drop(columns=US).round(3).to_string())
    for peer in errors.columns.drop(US):
        ratios = (errors[US] / errors[peer]).dropna()
        print(
            f"{peer}: our RMSE is {gmean(ratios):.3f} of theirs, and "
            f"{gmean(ratios.nlargest(len(ratios) - 2)):.3f} without our two widest leads; "
            f"{sum(ratios < 1)} wins, {sum(ratios > 1)} losses; our {gmean(seconds[US]):.1f} s are "
            f"{gmean((seconds[US] / seconds[peer]).dropna()):.3f} of their time"
        )


def draw(results: pd.DataFrame, path: Path) -> None:
    errors = _by_task(results, "error").dropna()  # only the tasks that all have finished
    accuracy, seconds = (
        100 * (1 - errors.mean()),
        _by_task(results, "seconds").dropna().apply(gmean),
    )
    figure = Figure((6.4, 3.4), dpi=130, layout="constrained")
    axes = figure.add_subplot(xscale="log")
    for name in accuracy.index:
        colour = "#0b6bcb" if name == US else "#555555"
        point = seconds[name], accuracy[name]
        axes.scatter(*point, s=70, color=colour, zorder=3)
        axes.annotate(name, point, (0, 8), textcoords="offset points", ha="center", color=colour)
    ticks = np.array([0.3, 1, 3, 10, 30, 60])
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_xlabel("Seconds to fit (geometric mean)")
    axes.set_ylabel("Mean test accuracy, %")
    axes.set_title(f"{len(errors)} public tables, two cores", loc="left")
    axes.margins(x=0.14, y=0.18)
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)
