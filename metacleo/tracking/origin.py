"""How a winner was made. It lies in the model's folder, so every copy of it can be retrained."""

from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ValidationError

from metacleo.errors import MetaCLEOError
from metacleo.runtime.training_fingerprint import TrainingFingerprint

_ORIGIN, _IMPRINT = "origin.json", "imprint.npz"


class Setup(BaseModel):
    """What a job was told, apart from the table itself."""

    target: str
    weight: str | None = None
    options: dict[str, Any] = {}
    read_options: dict[str, Any] = {}


class Origin(BaseModel):
    format_version: Literal[1] = 1
    run_id: str
    setup: Setup
    digest: str
    metric: str
    score: float
    interval: tuple[float, float]
    baseline: float

    def save(self, imprint: TrainingFingerprint, folder: Path) -> None:
        (folder / _ORIGIN).write_text(self.model_dump_json(indent=1), encoding="utf-8")
        np.savez(folder / _IMPRINT, **vars(imprint))

    @classmethod
    def load(cls, folder: Path) -> tuple[Self, TrainingFingerprint]:
        try:
            origin = cls.model_validate_json((folder / _ORIGIN).read_bytes())
        except ValidationError as error:
            message = f"The model's {_ORIGIN} is damaged, or from a newer metacleo."
            raise MetaCLEOError(message) from error
        with np.load(folder / _IMPRINT) as arrays:
            return origin, TrainingFingerprint(**arrays)
