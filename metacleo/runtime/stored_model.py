"""A predictor, with what predicting needs to know of its fit."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from metacleo.errors import Notice
from metacleo.runtime.model_files import Files
from metacleo.runtime.predictor import Predictor
from metacleo.runtime.suspects import suspect_notices


@dataclass(frozen=True)
class StoredModel:
    predictor: Predictor
    options: dict[str, Any]  # of the estimator
    positive: int | None  # the class that is flagged
    suspects: list[Notice]
    holds_rows: bool

    @classmethod
    def of(cls, predictor: Predictor, summary: Mapping[str, Any]) -> Self:
        suspects = suspect_notices(summary["warnings"], predictor.parser.columns)
        options = summary["setup"]["options"]
        return cls(predictor, options, summary["positive"], suspects, summary["holds_rows"])

    @classmethod
    def from_files(cls, files: Files) -> Self:
        return cls.of(Predictor.from_files(files), json.loads(files["summary.json"]))
