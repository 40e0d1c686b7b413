"""A fit's report, which is the model's card."""

from dataclasses import dataclass, field
from typing import Any

from metacleo.assessment.gains import Gain
from metacleo.assessment.segments import Segment
from metacleo.checks.task import Task
from metacleo.ensembles.fit_diagnostics import FitDiagnostics
from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import without_cell
from metacleo.profiling.complexity.hardness import hardness
from metacleo.report.assumptions import assumptions, period
from metacleo.report.registration import registration
from metacleo.report.rendering import render
from metacleo.report.sections import Measured
from metacleo.report.verdict import restriction_cost, verdict
from metacleo.repository.seed import SeedRepository
from metacleo.targets.metrics import guess_of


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
    measured: Measured,
    *,
    title: str,
    findings: Findings = Findings(),
    test_scores: dict[str, float] | None = None,
    retraining: Retraining | None = None,
) -> str:
    task, summary = diagnostics.task, winner.summary
    names = [str(name) for name in winner.classes]
    return render(
        "page.html",
        **vars(findings),
        **measured.sections,
        **_verdict(task, winner, findings.unrestricted),
        **_data(diagnostics, winner),
        **_method(diagnostics, winner, measured.profile),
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
        "recipe": recipe,
        "members": sorted(zip(recipe.members, weights, strict=True), key=lambda pair: -pair[1]),
        "seconds": diagnostics.seconds,
    }
