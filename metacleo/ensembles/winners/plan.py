"""What a fit did to arrive at its winner: all that the repository and the clock had a say in."""

import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Self

from pydantic import BaseModel, ConfigDict

from metacleo.ensembles.recipe import Recipe
from metacleo.learners.member import Member
from metacleo.training.fitted_member import FittedMember
from metacleo.training.validation import Validation

_LIBRARIES = (
    "metacleo",
    "catboost",
    "lightgbm",
    "mlflow",
    "numpy",
    "onnx",
    "onnxruntime",
    "optuna",
    "pandas",
    "pyarrow",
    "scikit-learn",
    "scipy",
)


class Step(BaseModel):
    """How one member was fitted."""

    model_config = ConfigDict(frozen=True)

    member: Member
    revision: int  # of its learner
    rows: int
    cuts: tuple[int, ...]  # for each fold, where the deadline stopped it
    # How often each sort of model counts in the winner. Neither does if the member got no weight.
    fold_models: int
    refits: int


class Plan(BaseModel):
    model_config = ConfigDict(frozen=True)

    seed: int
    folds: int
    cores: int  # that it counted on
    fusion: str
    steps: list[Step]
    versions: dict[str, str]

    @classmethod
    def of(
        cls,
        validation: Validation,
        weighed: Recipe,
        models: Mapping[Member, Sequence[FittedMember]],
    ) -> Self:
        """`weighed` still has the members without weight, which the calibration has seen."""
        steps = [_step(validation, member, models.get(member, [])) for member in weighed.members]
        return cls(
            seed=validation.splitter.seed,
            folds=len(validation.folds),
            cores=validation.deadline.cores,
            fusion=weighed.fusion,
            steps=steps,
            versions=installed_versions(),
        )

    @property
    def weighed(self) -> Recipe:
        return Recipe(members=tuple(step.member for step in self.steps), fusion=self.fusion)

    @property
    def kept(self) -> list[Step]:
        return [step for step in self.steps if step.fold_models or step.refits]


def _step(validation: Validation, member: Member, models: Sequence[FittedMember]) -> Step:
    fitted = validation.members[member]
    of_folds = sum(any(model is fold for fold in fitted.folds) for model in models)
    return Step(
        member=member,
        revision=member.definition.revision,
        rows=fitted.rows,
        cuts=fitted.cuts,
        fold_models=of_folds,
        refits=sum(model.weight for model in models) - of_folds,
    )


@cache
def installed_versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "machine": platform.machine()}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
