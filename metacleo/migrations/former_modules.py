"""The modules and classes that a pickle of format 1 names, and that no longer exist.

Views, fusions and recipes open as today's classes. Whoever moves one of those, or changes
its fields, lists it here and converts it in `predictors`.
"""

from contextlib import ExitStack
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any, Self

from metacleo.migrations.sklearn_trees import former_trees

_GONE = {
    "ensembles.ensemble": ["Ensemble"],
    "ensembles.predictor": [],
    "ensembles.recall": ["Recall"],
    "learners.network": ["_Network"],
    "tables": [],
    "tables.categories": ["Vocabulary"],
    "tables.encoders": ["CategoryEncoder", "DateEncoder", "NumberEncoder", "TextEncoder"],
    "tables.schema": ["Schema"],
    "tables.text": ["Topics"],
    "training.calibration": ["Calibration"],
    "training.decision": ["Rule"],
    "training.fitting": ["FittedMember", "_ClassShares"],
    "training.metrics": ["Scorer"],
    "tracking.served": [],  # a model's loader imports `load_served` from it
}
_STILL_THERE = {
    "learners.boosting": ["_CatBoost", "_LightGBM"],
    "learners.classic": ["_Fitted"],
    "learners.kernel_ridge": ["_KernelRidge"],
}


class Former(SimpleNamespace):
    """The fields of an object whose class is gone. Its subclass has that class's name."""


class Predictor(Former):
    """A pickle makes this root object first and fills it last, so it can enclose the reading."""

    def __new__(cls) -> Self:
        predictor = super().__new__(cls)
        # If the pickle is damaged, the context ends when this object is dropped.
        predictor.reading = ExitStack()
        predictor.reading.enter_context(former_trees())
        return predictor

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).pop("reading").close()
        vars(self).update(state)


class _Loader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__.removeprefix("metacleo.")
        _define(module, _GONE[name])
        if name == "tracking.served":
            from metacleo.migrations.winners import load_served

            vars(module)["load_served"] = load_served
        elif name == "ensembles.predictor":  # every pickle names this one before the others
            vars(module)["Predictor"] = Predictor
            for other, classes in _STILL_THERE.items():
                _define(import_module(f"metacleo.{other}"), classes)


def spec_of(name: str) -> ModuleSpec | None:
    is_former = name.removeprefix("metacleo.") in _GONE
    return ModuleSpec(name, _Loader(), is_package=name == "metacleo.tables") if is_former else None


def _define(module: ModuleType, classes: list[str]) -> None:
    vars(module).update({name: type(name, (Former,), {}) for name in classes})
