"""What the suggest job found."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from metacleo.assessment.segments import segments_as_json
from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import Notice
from metacleo.estimators import Estimator, estimator_of
from metacleo.jobs.steps.comparison import Comparison
from metacleo.report.page import Findings
from metacleo.tracking.models.registry import Version


@dataclass(frozen=True)
class Suggestion:
    winner: Winner
    run_id: str
    location: str  # the run's page on a server, or else the URI of its store
    seconds: float  # of the fit
    test: dict[str, float] | None
    model_uri: str | None = None  # known once the winner is logged
    version: Version | None = None  # if it was registered
    remembered: bool = False
    comparison: Comparison | None = None  # with the model that was retrained
    objection: str | None = None  # to promoting it
    promotion_asked: bool = False
    findings: Findings = field(default_factory=Findings)

    @cached_property
    def model(self) -> Estimator:
        return estimator_of(self.winner)

    @property
    def neighbors(self) -> list[dict[str, Any]]:
        return _plain(self.winner.summary.neighbors)

    @property
    def leaderboard(self) -> list[dict[str, Any]]:
        return _plain(self.winner.summary.leaderboard)

    @property
    def decision_rule(self) -> str:
        return self.winner.summary.decision_rule

    @property
    def promotion(self) -> dict[str, Any] | None:
        """Once the winner is logged: whether it was promoted as asked, and if not, why."""
        if not self.promotion_asked:
            return None
        reason = self.version.declined if self.version else "a column may give the label away"
        return {"promoted": reason is None, "reason": reason}

    def with_warnings(self, more: list[Notice]) -> Self:
        warnings = self.winner.summary.warnings + more
        return replace(self, winner=self.winner.with_summary(warnings=warnings))

    def extra_metrics(self) -> dict[str, Any]:
        metrics: dict[str, Any] = {
            f"test_{name}": value for name, value in (self.test or {}).items()
        }
        metrics |= {"unrestricted_score": self.findings.unrestricted}
        compared = vars(self.comparison) if self.comparison else {}
        return metrics | {f"compared_{k}": v for k, v in compared.items() if k != "metric"}

    def as_json(self) -> dict[str, Any]:
        score, summary = self.winner.score, self.winner.summary
        unrestricted = self.findings.unrestricted
        rows = summary.promise and summary.promise.training_rows
        return {
            "run_id": self.run_id,
            "model_uri": self.model_uri,
            "task": summary.task,
            "rows": rows,
            "table_rows": summary.setup.sample.table_rows if summary.setup.sample else rows,
            "metric": score.metric,
            "score": float(score),
            "interval": [float(bound) for bound in score.interval],
            "baseline": float(score.baseline),
            "test": _plain(self.test),
            "decision_rule": self.decision_rule,
            "recipe": summary.recipe,
            "holds_rows": summary.holds_rows,
            "pickled_parts": summary.pickled_parts,
            "column_kinds": summary.kinds,
            "neighbors": self.neighbors,
            "leaderboard": self.leaderboard,
            "registered": self.version and vars(self.version),
            "promotion": self.promotion,
            "remembered": self.remembered,
            "comparison": self.comparison and vars(self.comparison),
            "gains": [vars(gain) for gain in self.findings.gains],
            "segments": segments_as_json(self.findings.segments),
            "unrestricted": None if unrestricted is None else float(unrestricted),
            "seconds": self.seconds,
            "warnings": summary.warnings,
        }


def _plain(content: Any) -> Any:
    """A copy of plain Python values, with None for whatever is not finite."""
    return json.loads(json.dumps(content), parse_constant=lambda name: None)
