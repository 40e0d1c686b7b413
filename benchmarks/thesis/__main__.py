"""Each experiment under both protocols, beside the figures of the thesis's chapter 5."""

import numpy as np
import pandas as pd
from scipy.stats import ttest_rel, wilcoxon

from benchmarks.publishing import PUBLISHED, Findings, main, panels
from benchmarks.tasks import DATA
from benchmarks.thesis.fits import OURS, THEIRS, auto_of, baselines_of, ensembles_of, thesis_tasks
from metacleo.metalearning.ranking import RANKINGS

H = [1, 3, 6, 9, 12]
PROTOCOLS = [THEIRS, OURS]
_GAIN_IN_POINTS = [0, 2.51, 3.31, 3.79, 4.39]  # table 5.4
_SHARE_AT_BEST = {  # table 5.6
    "accuracy": [25.68, 43.24, 67.56, 85.13, 100],
    "double_fault": [18.92, 44.59, 68.91, 87.83, 100],
    "mean": [17.57, 44.59, 66.21, 86.48, 100],
}
_CORRELATIONS = {"accuracy": 0.29, "double_fault": 0.35}
_BETTER_EQUAL_WORSE = {  # table 5.7
    ("h = 6", "random forest"): [70.27, 5.4, 24.32],
    ("h = 12", "random forest"): [75.67, 5.4, 18.91],
    ("h = 6", "AdaBoost"): [94.59, 1.35, 4.05],
    ("h = 12", "AdaBoost"): [95.94, 1.35, 2.7],
}


def ensembles(protocol: str) -> pd.DataFrame:
    table = pd.concat(map(ensembles_of, thesis_tasks().index), ignore_index=True)
    return table[table.protocol == protocol]


def accuracies(protocol: str, ranking: str) -> pd.DataFrame:
    """Each task's test accuracy for each h."""
    table = ensembles(protocol)
    table = table.assign(rank=-RANKINGS[ranking](table)).sort_values(["rank", "name"])
    choice = ["test"] if protocol == THEIRS else ["validated", "validated_brier"]
    by_h = {}
    for h in H:
        top = (
            table.groupby("task")
            .head(h)
            .sort_values(choice, ascending=[False, True][: len(choice)])
        )
        by_h[h] = top.groupby("task").test.first()
    return pd.DataFrame(by_h)


def auto() -> pd.Series:
    return pd.Series({name: auto_of(name) for name in sorted(thesis_tasks().index)})


def published() -> pd.DataFrame:
    """The thesis's own accuracies on our tasks. Its `musk` had a column that leaks."""
    results = pd.read_csv(DATA.parent / "reference" / "thesis_results.csv", index_col="task_id")
    ids = thesis_tasks().thesis_task_id.drop("musk")
    return results.loc[ids].set_axis(ids.index)


def experiment_1() -> Findings:
    by_protocol = {protocol: accuracies(protocol, "accuracy") for protocol in PROTOCOLS}
    means = pd.DataFrame({protocol: table.mean() for protocol, table in by_protocol.items()})
    gains = (100 * (means - means.loc[1])).assign(published=_GAIN_IN_POINTS)
    tests = {p: {"p": ttest_rel(table[6], table[1]).pvalue} for p, table in by_protocol.items()}
    figure, (left, right) = panels(2)
    means.plot(ax=left, marker="o", xticks=H, xlabel="h", ylabel="Mean test accuracy")
    left.axhline(auto().mean(), color="black", label="auto")
    gains[PROTOCOLS].plot(ax=right, marker="o", xticks=H, ylabel="Points over h = 1")
    gains.published.plot(ax=right, marker="o", xlabel="h", **PUBLISHED)
    left.legend(), right.legend()
    tables = {
        "Mean test accuracy by h, ranked by accuracy": means.assign(auto=auto().mean()),
        "Points gained over h = 1": gains,
        "Paired t-test of h = 6 against h = 1": pd.DataFrame(tests).assign(published=0.008),
    }
    return Findings(tables, figure)


def experiment_2() -> Findings:
    shares = {("published", name): pd.Series(row, H) for name, row in _SHARE_AT_BEST.items()}
    correlations = {"published": _CORRELATIONS}
    figure, (left, *scatters) = panels(3)
    means = {}
    for protocol in PROTOCOLS:
        table = ensembles(protocol)
        best = table.groupby("task").test.max()
        for ranking in RANKINGS:
            reached = accuracies(protocol, ranking)
            shares[protocol, ranking] = 100 * reached.ge(best, axis=0).mean()
            means[protocol, ranking] = reached.mean()
        past = pd.DataFrame({name: RANKINGS[name](table) for name in _CORRELATIONS})
        correlations[protocol] = past.corrwith(table.test)
        # Across tasks, a correlation mostly says that easy tasks have easy neighbours.
        ranks = past.assign(test=table.test).groupby(table.task).rank()
        correlations[f"{protocol}, ranks within a task"] = ranks.corr().test.drop("test")
        for axes, name in zip(scatters, past, strict=True):
            axes.scatter(past[name], table.test, s=5, alpha=0.5, label=protocol)
    for axes, name in zip(scatters, ("Accuracy", "1 - double fault"), strict=True):
        axes.set(xlabel=f"{name} on the nearest task", ylabel="Accuracy on the new task")
    for ranking, colour in zip(_SHARE_AT_BEST, ("C2", "C3", "C4"), strict=True):
        shares[THEIRS, ranking].plot(ax=left, color=colour, marker="o", label=ranking)
        shares["published", ranking].plot(ax=left, color=colour, linestyle="--", label="_")
    left.set(xticks=H, xlabel="h (dashed: published)", ylabel="Tasks at their best of 12, %")
    left.legend(), scatters[0].legend()
    tables = {
        "Tasks that reach their best of 12, %": pd.DataFrame(shares).T,
        "Mean test accuracy": pd.DataFrame(means).T.assign(auto=auto().mean()),
        "Correlation with accuracy on the new task": pd.DataFrame(correlations).T,
    }
    return Findings(tables, figure)


def experiment_3() -> Findings:
    ours = {
        (protocol, f"h = {h}"): accuracies(protocol, "double_fault")[h]
        for protocol in PROTOCOLS
        for h in (6, 12)
    } | {(OURS, "auto"): auto()}
    peers = pd.DataFrame({name: baselines_of(name) for name in auto().index}).T
    duels = {
        (*method, peer): _duel(accuracy, peers[peer])
        for peer in peers
        for method, accuracy in ours.items()
    }
    duels |= {
        ("published", *pair): dict(zip(("better", "equal", "worse"), shares, strict=True))
        for pair, shares in _BETTER_EQUAL_WORSE.items()
    }
    leads = 100 * pd.DataFrame(ours).sub(peers["random forest"], axis=0)
    rows = thesis_tasks().rows[leads.index]
    sizes = pd.cut(rows, [0, 1000, 5000, np.inf], labels=["to 1,000", "to 5,000", "more"])
    theirs = published()
    means = pd.DataFrame(ours).loc[theirs.index].mean()
    means["published", "h = 6"] = theirs.acc_h6_doublefault_rank.mean()
    means["published", "h = 12"] = theirs.acc_h12_doublefault_rank.mean()
    means["published", "AdaBoost"] = theirs.acc_adaboost.mean()
    for peer in peers:
        means["ours", peer] = peers[peer][theirs.index].mean()

    figure, (left, right) = panels(2)
    left.plot([0.3, 1], [0.3, 1], **PUBLISHED)
    left.scatter(theirs.acc_h6_doublefault_rank, auto()[theirs.index], s=14)
    left.set(xlabel="Published accuracy, h = 6", ylabel="auto, under our protocol")
    right.axhline(0, **PUBLISHED)
    for method in ("h = 6", "auto"):
        right.scatter(rows, leads[OURS, method], s=14, label=method)
    right.set(xscale="log", xlabel="Rows", ylabel="Points over the random forest")
    right.legend()
    tables = {
        "Share of tasks, %, and significance": pd.DataFrame(duels).T,
        "Mean points over the random forest, by rows": leads.groupby(sizes).mean().T,
        f"Mean accuracy on the {len(theirs)} comparable tasks": means.to_frame("accuracy"),
        "auto against the published h = 6": pd.DataFrame(
            [_duel(auto()[theirs.index], theirs.acc_h6_doublefault_rank)]
        ),
    }
    return Findings(tables, figure)


def _duel(ours: pd.Series, theirs: pd.Series) -> dict[str, float]:
    lead = (ours - theirs).round(5)
    return {
        "better": 100 * (lead > 0).mean(),
        "equal": 100 * (lead == 0).mean(),
        "worse": 100 * (lead < 0).mean(),
        "t-test p": ttest_rel(ours, theirs).pvalue,
        "Wilcoxon p": wilcoxon(lead).pvalue,
    }


if __name__ == "__main__":
    main("thesis", {"1": experiment_1, "2": experiment_2, "3": experiment_3})
