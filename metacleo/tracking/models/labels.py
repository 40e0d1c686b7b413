"""What a model predicts, as a tag, so that models of two labels do not share a registered name."""

from contextlib import suppress
from typing import TYPE_CHECKING, Self

from mlflow.entities import Run
from pydantic import BaseModel, ValidationError

from metacleo.errors import listed
from metacleo.sources.values.cells import fold

if TYPE_CHECKING:  # it would import scikit-learn
    from metacleo.ensembles.winners.winner import Winner

LABEL = "metacleo.label"
_LONGEST_TAG = 4000


class Label(BaseModel):
    """Whatever is not known is None."""

    name: str | None = None
    classes: list[str] | None = None  # empty for an amount

    @classmethod
    def of(cls, winner: Winner) -> Self:
        name = winner.summary.setup.target
        label = cls(name=name, classes=[str(one) for one in winner.classes.tolist()])
        return label if len(label.model_dump_json()) <= _LONGEST_TAG else cls(name=name)

    @classmethod
    def of_run(cls, run: Run) -> Self:
        with suppress(ValidationError):
            return cls.model_validate_json(run.data.tags.get(LABEL, ""))
        return cls(name=run.data.params.get("target") or None)

    def differs_from(self, other: Self) -> bool:
        """Classes come and go, but two labels of one name that share none are not the same."""
        if self.name and other.name and fold(self.name) != fold(other.name):
            return True
        if self.classes is None or other.classes is None:
            return False
        ours, theirs = (
            {fold(one).removesuffix(".0") for one in label.classes or []} for label in (self, other)
        )
        return bool(ours or theirs) and not ours & theirs

    def __str__(self) -> str:
        return f"{self.name or 'a label'!r}" + (
            f" ({listed(self.classes)})" if self.classes else ""
        )
