"""The report: one HTML page with no scripts and nothing to fetch."""

from collections import Counter
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from metacleo.classifier import MetaCLEOClassifier
from metacleo.ensembles.fit_diagnostics import FitDiagnostics
from metacleo.errors import without_cell
from metacleo.profiling.complexity.hardness import hardness
from metacleo.report import plots
from metacleo.report.summaries import confusion, importance_bars
from metacleo.report.verdict import METRIC_NAMES, verdict
from metacleo.repository.seed import SeedRepository


def render_report(
    model: MetaCLEOClassifier,
    diagnostics: FitDiagnostics,
    *,
    title: str,
    target: str,
    profile: dict[str, float],
    importances: dict[str, float],
    test_scores: dict[str, float] | None = None,
) -> str:
    """The page for a fitted `model`. `profile` is the task's full `task_profile`."""
    task, outcome = diagnostics.task, diagnostics.outcome
    summary, recipe = model.winner_.summary, model.ensemble_.recipe
    names = [str(name) for name in task.target.names.tolist()]
    peers = [summary.profile for summary in SeedRepository().tasks()]
    weights = model.ensemble_.weights or [0.0] * len(recipe.members)
    return _template().render(
        title=title,
        target=target,
        task=task,
        kinds=Counter(task.kinds[name] for name in task.schema.columns).most_common(),
        seconds=diagnostics.seconds,
        score=model.score_,
        verdict=verdict(model.score_, task),
        rule=summary.decision_rule,
        test_scores=test_scores or {},
        metric_names=METRIC_NAMES,
        notices=sorted(map(without_cell, model.warnings_), key=lambda told: told["kind"] != "leak"),
        confusion=confusion(outcome, names),
        positive=None if summary.positive is None else names[summary.positive],
        curve=plots.ranking_curve(outcome, summary.positive, task.target.strays),
        calibration=plots.calibration(outcome, summary.positive),
        importances=importance_bars(importances),
        hardness=hardness(profile, peers),
        peers=len(peers),
        neighbors=model.neighbors_.to_dict("records"),
        leaderboard=model.leaderboard_.to_dict("records"),
        candidates=plots.candidates(model.leaderboard_, model.score_.metric == "balanced_accuracy"),
        recipe=recipe,
        holds_rows=summary.holds_rows,
        members=sorted(zip(recipe.members, weights, strict=True), key=lambda pair: -pair[1]),
    )


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("metacleo.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"show": format, "share": _share, "words": _words, "setting": _setting}
    return environment.get_template("page.html")


def _share(value: float) -> str:
    return f"{0.99 if 0.99 < value < 1 else value:.0%}"  # never rounded up to perfect


def _words(name: str) -> str:
    return name.replace("_", " ")


def _setting(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
