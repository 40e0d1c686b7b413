"""The estimator's options. The command line and config files are derived from this one list."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

from metacleo.errors import MetaCLEOError, unknown_name

TaskKind = Literal["classification", "regression"]
ClassMetric = Literal[
    "accuracy", "balanced_accuracy", "f1", "roc_auc", "average_precision", "log_loss"
]
AmountMetric = Literal["rmse", "mae", "r2", "rmsle", "poisson"]
Metric = Literal["auto", ClassMetric, AmountMetric]
METRICS = {"classification": get_args(ClassMetric), "regression": get_args(AmountMetric)}

_UNSTORED = ("repository", "storage", "sampler", "scheduler")

AUTO = "auto"
DEFAULT_BUDGET = 60  # seconds; whoever gives more wants the last percent
REFINE_TRIALS = 30  # of the refine job

# Called with what is being done, the steps finished and the steps in all (0 if unknown).
Progress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


def _about(text: str, **more: float | str) -> dict[str, Any]:
    """`more` has bounds, or the `metavar` of the command line."""
    return {"description": text, **more}


@dataclass(eq=False, repr=False, kw_only=True)
class SharedOptions:
    """What a user can set for any label. A field's metadata holds its help and its bounds."""

    metric: Metric | Callable[..., float] = field(
        default="auto",
        metadata=_about(
            "What to optimise; auto is accuracy, balanced_accuracy if a class is rare, or rmse."
        ),
    )
    time_budget: float = field(
        default=DEFAULT_BUDGET, metadata=_about("Time limit for training, in seconds.", gt=0)
    )
    strategy: Literal["auto", "nearest"] = field(
        default="auto", metadata=_about("How to search; nearest uses only the closest past task.")
    )
    top_h: int = field(default=6, metadata=_about("How many past ensembles to retrain.", ge=1))
    ranking: str = field(
        default="double_fault",
        metadata=_about("Order of past ensembles: double_fault, accuracy, mean or disagreement."),
    )
    refine_trials: int = field(
        default=0, metadata=_about("Optuna trials to run after the search.", ge=0)
    )
    storage: Any = field(
        default=None,
        metadata=_about("Where Optuna keeps the study: a database's URL or a journal file."),
    )
    sampler: Any = field(
        default=None, metadata=_about("Optuna's sampler for the study: tpe or random.")
    )
    group: str | None = field(
        default=None, metadata=_about("Column, such as a patient id, whose rows stay in one fold.")
    )
    time: str | None = field(
        default=AUTO, metadata=_about("Time column, to validate on later rows; none shuffles.")
    )
    column_kinds: Mapping[str, str] | None = field(
        default=None, metadata=_about("Override a column's kind, as in zip=category.")
    )
    drop: Sequence[str] = field(default=(), metadata=_about("Columns to leave out."))
    trust: Sequence[str] = field(
        default=(), metadata=_about("Columns to use even though they look like leaks.")
    )
    monotone: Mapping[str, int] | None = field(
        default=None,
        metadata=_about(
            "As this column rises, the prediction may only rise (1) or only fall (-1).",
            metavar="COL=1|-1",
        ),
    )
    learners: Sequence[str] | None = field(
        default=None, metadata=_about("Use only this algorithm, such as lightgbm.", metavar="NAME")
    )
    cv: Any = field(
        default=None,
        metadata=_about("Cross-validation folds; in Python also a splitter.", metavar="N"),
    )
    text_model: str | Path | None = field(
        default=None, metadata=_about("Sentence encoder for text columns: a hub name or a folder.")
    )
    max_latency_ms: float | None = field(
        default=None, metadata=_about("Time limit for predicting one row, in ms.", gt=0)
    )
    stored_rows: bool = field(
        default=False, metadata=_about("Let the model keep rows and rare values of the table.")
    )
    allow_unseen: bool = field(
        default=False,
        metadata=_about("Let the model predict even if an important column is mostly unseen."),
    )
    repository: Any = field(
        default=None,
        metadata=_about("Tracking URI of past tasks; by default the seed repository."),
    )
    n_jobs: int | None = field(default=-1, metadata=_about("Cores to use; -1 is all."))
    scheduler: str | None = field(
        default=None,
        metadata=_about("Address of a Dask scheduler, whose workers then fit.", metavar="ADDRESS"),
    )
    random_state: int | None = field(
        default=0, metadata=_about("Seed of every random choice.", ge=0, lt=2**31)
    )
    verbose: bool = field(default=False, metadata=_about("Show progress, as commands always do."))


@dataclass(eq=False, repr=False, kw_only=True)
class ClassOptions(SharedOptions):
    """With those that only classes have."""

    positive: Any = field(
        default=None, metadata=_about("The positive class; by default the rarer of two.")
    )
    cost_ratio: float | None = field(
        default=None,
        metadata=_about("Cost of a false negative, where a false positive costs 1.", gt=0),
    )
    flag_share: float | None = field(
        default=None, metadata=_about("The share of rows to predict as positive.", gt=0, lt=1)
    )


@dataclass(eq=False, repr=False, kw_only=True)
class Options(ClassOptions):
    """All of them. An estimator knows its task, and a job can be told."""

    task: Literal["auto", TaskKind] = field(
        default="auto",
        metadata=_about("Whether to predict a class or a number; auto goes by the label."),
    )
    sample_rows: int | None = field(
        default=None,
        metadata=_about("About how many rows to use. By default all, if they fit.", ge=100),
    )

    def implied_task(self) -> TaskKind | None:
        """What these options say of the task, or one error if they contradict each other."""
        signs: dict[TaskKind, str] = {}
        for kind in get_args(TaskKind):
            if self.metric in METRICS[kind]:
                signs[kind] = f"The metric {self.metric}"
        for name in ("positive", "cost_ratio", "flag_share"):
            if getattr(self, name) is not None:
                signs["classification"] = f"The option {name}"
        task = next(iter(signs), None) if self.task == "auto" else self.task
        for kind, sign in signs.items():
            if kind != task:
                raise MetaCLEOError(
                    f"{sign} is for {kind}, but the task is {task}. Its metrics are "
                    f"{', '.join(METRICS[str(task)])}."
                )
        return task

    def about_columns(self) -> dict[str, Any]:
        """The options that `prepare_task` takes."""
        names = ("group", "time", "column_kinds", "drop", "trust", "stored_rows")
        about = {name: getattr(self, name) for name in names}
        return about | ({"time": None} if self.cv is not None and self.time == AUTO else {})

    def as_code(self) -> list[str]:
        """The options whose values are the user's own objects, which are never stored."""
        return ["metric"] * callable(self.metric) + ["cv"] * (not isinstance(self.cv, int | None))

    def storable(self) -> dict[str, Any]:
        """As plain data, and without any URI, which may hold a password."""
        stored = {name: value for name, value in vars(self).items() if name not in _UNSTORED}
        stored |= {name: getattr(Options, name) for name in ("verbose", *self.as_code())}
        as_text = ("positive", "text_model")
        return stored | {name: str(stored[name]) for name in as_text if stored[name] is not None}

    def seed(self) -> int:
        return secrets.randbits(31) if self.random_state is None else self.random_state


def checked_options(given: Mapping[str, Any]) -> Options:
    """Options from `given`, or one error that names every unknown key and bad value."""
    from pydantic import ValidationError

    names = [option.name for option in fields(Options)]
    problems = [str(unknown_name("option", key, names)) for key in given if key not in names]
    try:
        options = _validator().validate_python(dict(given))
    except ValidationError as error:
        problems += [
            f"Option {fault['loc'][0]} is {fault['input']!r}: {fault['msg']}."
            for fault in error.errors()
            if fault["type"] != "callable_type"
        ]
    if problems := problems or _conflicts(options):
        raise MetaCLEOError(" ".join(problems))
    is_count = isinstance(options.cv, str) and options.cv.isdecimal()
    return replace(options, cv=int(options.cv)) if is_count else options


def _conflicts(options: Options) -> list[str]:
    found = []
    if not set((options.monotone or {}).values()) <= {-1, 0, 1}:
        found.append(f"Option monotone is {options.monotone!r}: each direction must be 1 or -1.")
    if (options.monotone or options.learners) and options.strategy == "nearest":
        found.append("The strategy nearest takes whole ensembles, so it cannot be restricted.")
    return found


@cache
def _validator() -> Any:
    from pydantic import TypeAdapter  # imported late to keep `--help` quick

    return TypeAdapter(Options)
