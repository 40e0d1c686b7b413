"""The one place where a model may hold code: another package's learner or fusion with no graph."""

import os
import pickle
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any, Literal, Self

import numpy as np

from metacleo.errors import MetaCLEOError

# MLflow has two names for this switch, and refuses pickles if either is off.
_SWITCHES = ("MLFLOW_ALLOW_PICKLE_DESERIALIZATION", "MLFLOW_ALLOW_MODEL_CODE_EXECUTION")


def require_pickles_allowed(what: str) -> None:
    for switch in _SWITCHES:
        if os.environ.get(switch, "").lower() in ("false", "0"):
            raise MetaCLEOError(
                f"{what} is a pickle, and {switch} is false. Loading a pickle runs whatever its "
                "writer chose. Unset that variable only if you trust the model."
            )


@dataclass(frozen=True)
class PickledPart:
    kind: Literal["learner", "fusion"]
    name: str  # of its entry point
    result: str  # the graph's input that it gives
    step: Any

    @classmethod
    def load(cls, about: dict[str, Any], content: bytes) -> Self:
        """Only for someone who chose to install the package, whatever the model claims."""
        kind, name = about["kind"], about["name"]
        require_pickles_allowed(f"The model's {kind} {name!r}")
        if not entry_points(group=f"metacleo.{kind}s", name=name):
            raise MetaCLEOError(f"The model needs the package that adds the {kind} {name!r}.")
        return cls(kind, name, about["result"], pickle.loads(content))

    def dump(self) -> tuple[dict[str, Any], bytes]:
        about = {"kind": self.kind, "name": self.name, "result": self.result}
        return about, pickle.dumps(self.step, protocol=5)

    def __call__(self, argument: np.ndarray) -> np.ndarray:
        method = self.step.predict_proba if self.kind == "learner" else self.step._supports
        return np.asarray(method(argument), np.float64)
