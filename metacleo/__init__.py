"""AutoML warm start: a table in, a tracked ensemble with an honest score out."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from metacleo.classifier import MetaCLEOClassifier
    from metacleo.errors import MetaCLEOError
    from metacleo.estimators import load_model, log_model
    from metacleo.jobs.steps.studies import load_study, seed_study
    from metacleo.profiling.complexity.measures import complexity
    from metacleo.profiling.meta_features import meta_features
    from metacleo.regressor import MetaCLEORegressor
    from metacleo.sources.reading import read_table

__all__ = [
    "MetaCLEOClassifier",
    "MetaCLEOError",
    "MetaCLEORegressor",
    "complexity",
    "load_model",
    "load_study",
    "log_model",
    "meta_features",
    "read_table",
    "seed_study",
]

# Resolved on first use, so that `metacleo --help` loads neither scikit-learn nor MLflow.
_HOMES = {
    "MetaCLEOClassifier": "classifier",
    "MetaCLEOError": "errors",
    "MetaCLEORegressor": "regressor",
    "complexity": "profiling.complexity.measures",
    "load_model": "estimators",
    "load_study": "jobs.steps.studies",
    "log_model": "estimators",
    "meta_features": "profiling.meta_features",
    "read_table": "sources.reading",
    "seed_study": "jobs.steps.studies",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'metacleo' has no attribute {name!r}")
    return getattr(import_module(f"metacleo.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


class _FormerModules:
    """Asked last, for a module of ours that does not exist: an old model's pickle may name it."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        if not name.startswith("metacleo.") or name.startswith("metacleo.migrations"):
            return None
        return import_module("metacleo.migrations.former_modules").spec_of(name)


sys.meta_path.append(_FormerModules)
