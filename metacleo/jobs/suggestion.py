"""What the suggest job found."""

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd

from metacleo.classifier import MetaCLEOClassifier
from metacleo.jobs.comparison import Comparison
from metacleo.tracking.registry import Version


@dataclass
class Suggestion:
    model: MetaCLEOClassifier
    run_id: str
    location: str  # the run's page on a server, or else the URI of its store
    seconds: float  # of the fit
    test: dict[str, float] | None
    model_uri: str | None = None  # known once the winner is logged
    version: Version | None = None  # if it was registered
    remembered: bool = False
    comparison: Comparison | None = None  # with the model that was retrained
    objection: str | None = None  # to promoting it

    @property
    def neighbors(self) -> list[dict[str, Any]]:
        return _records(self.model.neighbors_)

    @property
    def leaderboard(self) -> list[dict[str, Any]]:
        return _records(self.model.leaderboard_)

    @property
    def decision_rule(self) -> str:
        return self.model.predictor_.rule.describe(self.model.predictor_.classes)

    def extra_metrics(self) -> dict[str, Any]:
        metrics = {f"test_{name}": value for name, value in (self.test or {}).items()}
        compared = vars(self.comparison) if self.comparison else {}
        return metrics | {f"compared_{k}": v for k, v in compared.items() if k != "metric"}

    def as_json(self) -> dict[str, Any]:
        score, recipe = self.model.score_, self.model.ensemble_.recipe
        return {
            "run_id": self.run_id,
            "model_uri": self.model_uri,
            "metric": score.metric,
            "score": float(score),
            "interval": [float(bound) for bound in score.interval],
            "baseline": float(score.baseline),
            "test": self.test and _records(pd.DataFrame([self.test]))[0],
            "decision_rule": self.decision_rule,
            "recipe": recipe.model_dump(mode="json"),
            "holds_rows": self.model.predictor_.holds_rows,
            "column_kinds": self.model.kinds_,
            "neighbors": self.neighbors,
            "leaderboard": self.leaderboard,
            "registered": self.version and vars(self.version),
            "remembered": self.remembered,
            "comparison": self.comparison and vars(self.comparison),
            "seconds": self.seconds,
            "warnings": self.model.warnings_,
        }


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows of plain Python values, with None for whatever is missing or not finite."""
    rows = json.dumps(frame.to_dict("records"))
    return json.loads(rows, parse_constant=lambda name: None)
