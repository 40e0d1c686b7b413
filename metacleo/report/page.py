"""A fit's report, which is the model's card."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from metacleo.assessment.gains import Gain
from metacleo.assessment.segments import Segment, weak_spots
from metacleo.autologging import without_autologging
from metacleo.checks.task import Task
from metacleo.columns.table import Table
from metacleo.ensembles.fit_diagnostics import FitDiagnostics
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.ensembles.winner import Winner
from metacleo.errors import without_cell
from metacleo.graph.operations import NUMPY
from metacleo.profiling.complexity.hardness import hardness
from metacleo.report.assumptions import assumptions, period
from metacleo.report.coefficients import coefficients
from metacleo.report.effects import effects
from metacleo.report.quality import quality
from metacleo.report.ranking import ranking
from metacleo.report.registration import registration
from metacleo.report.rendering import render
from metacleo.report.rules import rules
from metacleo.report.summaries import importance_bars
from metacleo.report.verdict import restriction_cost, verdict
from metacleo.repository.seed import SeedRepository
from metacleo.targets.metrics import guess_of

_COLUMNS_SEARCHED_FOR_WEAK_SPOTS = 6


@dataclass(frozen=True)
class Retraining:
    old: float | None  # both are unknown if too few rows are new
    new: float | None
    description: str
    objection: str | None  # to putting the new model in the old one's place


@dataclass(frozen=True)
class Findings:
    """What a job has learned beside the fit."""

    gains: list[Gain] = field(default_factory=list)
    segments: dict[str, list[Segment]] = field(default_factory=dict)
    unrestricted: float | None = None  # the score without the options `learners` and `monotone`


def render_report(
    winner: Winner,
    diagnostics: FitDiagnostics,
    table: pd.DataFrame,
    *,
    title: str,
    profile: dict[str, float],
    importances: dict[str, float],
    findings: Findings = Findings(),
    test_scores: dict[str, float] | None = None,
    retraining: Retraining | None = None,
) -> str:
    """`table` has the rows as they were given, and `profile` is their full `task_profile`."""
    task, summary = diagnostics.task, winner.summary
    names = [str(name) for name in winner.classes]
    bars = importance_bars(importances)
    leading = [name for name, _ in bars[:_COLUMNS_SEARCHED_FOR_WEAK_SPOTS]]
    held = table[leading].iloc[task.positions[diagnostics.winner_rows]]
    return render(
        "page.html",
        **vars(findings),
        **quality(
            diagnostics.outcome, diagnostics.scorer, names, getattr(task.target, "strays", ())
        ),
        **_verdict(task, winner, findings.unrestricted),
        **_drivers(diagnostics, table, bars, names),
        **_data(diagnostics, winner),
        **_method(diagnostics, winner, profile),
        title=title,
        test_scores=test_scores or {},
        retraining=retraining,
        segment_metric=diagnostics.scorer.metric,
        target=summary.setup.target,
        run_id=summary.run_id,
        registration=registration(""),
        task=task,
        is_amount=not names,
        positive=None if summary.positive is None else names[summary.positive],
        weak_spots=weak_spots(held, diagnostics.winner_outcome, diagnostics.scorer),
    )


def _verdict(task: Task, winner: Winner, unrestricted: float | None) -> dict[str, Any]:
    score, notices = winner.score, list(map(without_cell, winner.summary.warnings))
    suspicions = [n for n in notices if n["kind"] == "leak" and n["column"] in task.suspects]
    return {
        "score": score,
        "verdict": verdict(score, task),
        "guess": guess_of(score.metric, winner.summary.task),
        "restriction_cost": restriction_cost(score, unrestricted),
        "suspicions": suspicions,
        "notices": [told for told in notices if told not in suspicions],
    }


@without_autologging()
def _drivers(
    diagnostics: FitDiagnostics,
    given: pd.DataFrame,
    bars: list[tuple[str, float]],
    names: list[str],
) -> dict[str, Any]:
    task, final, positive = diagnostics.task, diagnostics.ensemble, diagnostics.scorer.positive
    followed = positive
    if names and followed is None:
        followed = int(task.target.shares(task.y, task.weights).argmax())

    def predict(ensemble: FittedEnsemble, table: Table) -> np.ndarray:
        answers = ensemble.forward(NUMPY, table)
        return ensemble.rule(answers) if followed is None else answers[:, followed]

    quickest = final if final.only_model else diagnostics.fold_ensemble
    return {
        "importances": bars,
        "followed": None if followed is None else names[followed],
        "effects": effects(task, given, [name for name, _ in bars], partial(predict, quickest)),
        "formula": coefficients(task, given, final, positive),
        "rules": rules(task, given, final, partial(predict, final)),
    }


def _data(diagnostics: FitDiagnostics, winner: Winner) -> dict[str, Any]:
    task, summary = diagnostics.task, winner.summary
    used = task.schema.parser.parsers
    shares = zip(winner.classes, task.target.shares(task.y, task.weights), strict=True)
    causes = task.kinds | {
        told["column"]: told["kind"]
        for told in summary.warnings
        if told["column"] and told["kind"] in ("leak", "rising")
    }
    return {
        "period": period(task),
        "class_shares": sorted(shares, key=lambda pair: -pair[1]),
        "columns": {
            f"Columns used ({len(used):,})": list(used),
            "Left out": [f"{name} ({cause})" for name, cause in causes.items() if name not in used],
        },
        "holds_rows": summary.holds_rows,
        "assumptions": assumptions(task, summary),
        "rule": summary.decision_rule,
    }


def _method(
    diagnostics: FitDiagnostics, winner: Winner, profile: dict[str, float]
) -> dict[str, Any]:
    summary, recipe = winner.summary, winner.ensemble.recipe
    peers = [task.profile for task in SeedRepository().tasks(summary.task)]
    weights = summary.weights or [0.0] * len(recipe.members)
    return {
        "hardness": hardness(profile, peers),
        "peers": len(peers),
        "neighbors": summary.neighbors,
        "ranking": ranking(
            summary.leaderboard, diagnostics.scorer, diagnostics.chosen_by == "score"
        ),
        "recipe": recipe,
        "members": sorted(zip(recipe.members, weights, strict=True), key=lambda pair: -pair[1]),
        "seconds": diagnostics.seconds,
    }
