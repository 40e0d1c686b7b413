"""What a stored model records of its fit: the content of `summary.json`."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict

from metacleo.ensembles.winners.promise import Promise
from metacleo.errors import MetaCLEOError
from metacleo.options import TaskKind
from metacleo.sources.examples import Sample


class Setup(BaseModel):
    """What a fit was told, apart from the table itself."""

    target: str | None = None
    weight: str | None = None
    options: dict[str, Any] = {}
    read_options: dict[str, Any] = {}
    window: str | None = None  # that kept the latest rows
    window_columns: list[str] = []  # that were preferred to date them
    sample: Sample | None = None  # if the table had more rows than were used
    not_stored: list[str] = []  # options that were the user's own code

    def require_code(self, given: Mapping[str, Any]) -> None:
        """Before the model is fitted again with the options `given`."""
        for name in (name for name in self.not_stored if name not in given):
            raise MetaCLEOError(
                f"The model was fitted with a {name} of your own, whose code is never stored. Give "
                f"it again in Python, as options={{{name!r}: ...}}, or name another {name}."
            )


class Summary(BaseModel):
    """Plain data, which opens even where a learner's package is not installed."""

    model_config = ConfigDict(frozen=True)

    recipe: dict[str, Any]
    weights: list[float] | None
    decision_rule: str
    metric: str
    positive: int | None
    counted: list[bool]  # for each class, False if it is just a few stray labels
    cost_ratio: float | None = None
    task: TaskKind = "classification"
    is_signed: bool = False  # whether an amount was ever negative
    holds_rows: bool
    pickled_parts: list[str]
    column_names: list[str] | None  # exactly as a DataFrame had them
    setup: Setup = Setup()
    former_defaults: dict[str, Any] = {}  # of options, where they have changed since the fit
    run_id: str | None = None
    digest: str | None = None
    class_rows: list[float] = []  # how many rows each class had, by their weights
    label_moments: tuple[float, float, int] | None = None  # an amount's mean, deviation and rows
    time_columns: list[str] = []  # that ordered the rows
    latest_time: float | None = None  # the mean of the last five
    score: dict[str, Any] | None = None  # the arguments of `Score.known`
    promise: Promise | None = None
    kinds: dict[str, str] = {}
    warnings: list[Any] = []
    leaderboard: list[dict[str, Any]] = []
    neighbors: list[dict[str, Any]] = []
    members: list[dict[str, Any]] = []
    plan: dict[str, Any] | None = None
    study: dict[str, Any] | None = None
