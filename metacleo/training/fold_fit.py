"""One member fitted on one fold: a pure function that any executor can run."""

import math
from dataclasses import dataclass, replace
from time import monotonic

import numpy as np

from metacleo.checks.task import Task
from metacleo.errors import MetaCLEOError
from metacleo.graph.operations import NUMPY
from metacleo.learners.definition import Lesson, Model, Step, rough_probabilities, timed_fit
from metacleo.learners.machine import work_seconds
from metacleo.learners.member import Member
from metacleo.learners.rounds import Rounds
from metacleo.learners.views.cache import Matrices, TrainingMatrices
from metacleo.targets.scores import mean_answer
from metacleo.training.fitted_member import FittedMember, MeanAnswer, ModelHandle
from metacleo.training.folds import Fold, FoldViews
from metacleo.training.monotone import lesson_directions
from metacleo.training.transforms import LabelTransform
from metacleo.training.workers import Workers

_MOST_BYTES_COPIED = 100e6


@dataclass(frozen=True)
class FoldFit:
    fitted: FittedMember
    # Of the held rows, by an iterative learner's rounds. Any other learner has one entry, at 0.
    probabilities: dict[int, np.ndarray]
    losses: dict[int, float]  # likewise by rounds
    best_rounds: int
    rounds_done: int
    seconds: float  # of processor time, with the prediction but without the view
    view_seconds: float
    was_cut: bool  # by the time limit
    cut_at: int  # where, as `Rounds` counts
    of_contemporaries: np.ndarray  # the probabilities of those rows


def fit_fold(
    task: Task,
    fold: Fold,
    member: Member,
    seconds: float = math.inf,
    *,
    rows: int | None = None,
    rounds: int = 0,
    cut_at: int = 0,
    every_checkpoint: bool = True,
    views: FoldViews | None = None,
    workers: Workers | None = None,
) -> FoldFit:
    """Fits on the first `rows` training rows, within about `seconds`.

    An iterative learner stops by the held rows, or else after `rounds`. Shared `views` and the
    `workers` of this machine only save time: the result is the same without them.
    """
    if task.target.kind not in member.definition.tasks:
        raise MetaCLEOError(f"The learner {member.learner} is not for {task.target.kind}.")
    watch = Rounds(monotonic() + seconds, workers.stop if workers else None, fixed=rounds)
    watch.cut_at = cut_at
    training, held = (views or FoldViews(task, fold)).of_first(rows or len(task))
    training[member.view]  # fits the encoders that the held rows need
    seen = _classes_to_learn(member, training)
    transform = LabelTransform.of(member, training) if training.labels.of_amounts else None

    def to_learn(y: np.ndarray, matrices: Matrices) -> np.ndarray:
        return transform.encode(y, matrices) if transform else _renumbered(y, seen)

    if len(fold.held_rows):
        watch.validation, watch.keeps_every_checkpoint = held[member.view], every_checkpoint
        watch.validation_y = to_learn(task.y[fold.held_rows], held)
        watch.validation_weights = task.weights[fold.held_rows]
    lesson = _lesson(member, training, to_learn(training.labels.y, training), seen, watch)
    if task.directions:
        lesson = replace(lesson, directions=lesson_directions(task, member, training))
    model, watch, fit_seconds = _fit(member, lesson, workers)
    was_cut, start = watch.done > 0 and watch.out_of_time(), work_seconds()
    probabilities = watch.predictions
    if len(fold.held_rows) and not watch.best:
        probabilities = {0: rough_probabilities(NUMPY, model, held[member.view], held.table.texts)}
        if not np.isfinite(probabilities[0]).all():
            raise FloatingPointError("its probabilities are not all finite")
    fitted = FittedMember(member.view, training.encoders, ModelHandle(model), seen, transform)
    of_contemporaries = np.empty((0, len(seen)))
    if len(fold.contemporary_rows):
        table = task.table.take(fold.contemporary_rows)
        of_contemporaries = fitted.forward(Matrices(table, training.encoders))
    fit_seconds += work_seconds() - start
    return FoldFit(
        fitted,
        {count: fitted.restored(learned, held) for count, learned in probabilities.items()},
        watch.losses,
        watch.best,
        watch.done,
        fit_seconds,
        training.seconds_for(member.view) + held.seconds_for(member.view),
        was_cut,
        watch.cut_at,
        of_contemporaries,
    )


def _classes_to_learn(member: Member, training: TrainingMatrices) -> np.ndarray:
    labels = training.labels
    if labels.of_amounts:
        return np.ones(1, bool)
    sizes = np.bincount(labels.y, minlength=labels.n_classes)
    fewest = labels.min_rows if member.definition.keeps_class_means else 1
    return sizes >= (fewest if sizes.max() >= fewest else 1)


def _renumbered(y: np.ndarray, seen: np.ndarray) -> np.ndarray:
    return np.where(seen, np.cumsum(seen) - 1, -1)[y]


def _lesson(
    member: Member, training: TrainingMatrices, y: np.ndarray, seen: np.ndarray, watch: Rounds
) -> Lesson:
    labels = training.labels
    rows = slice(None) if labels.of_amounts or y.min() >= 0 else y >= 0
    return Lesson(
        training[member.view][rows],
        y[rows],
        labels.weights[rows],
        int(seen.sum()),
        training.categorical(member.view),
        labels.seed,
        watch,
        labels.min_rows,
        {name: column.take(rows) for name, column in training.table.texts.items()},
    )


def _fit(
    member: Member, lesson: Lesson, workers: Workers | None
) -> tuple[Model | Step, Rounds, float]:
    learner, X = member.definition, lesson.X
    fewest = lesson.min_rows * (lesson.n_classes if learner.keeps_class_means else 1)
    if len(X) < fewest or not np.ptp(lesson.y) or not (np.fmax.reduce(X) > np.fmin.reduce(X)).any():
        return (
            MeanAnswer(mean_answer(lesson.y, lesson.weights, lesson.n_classes)),
            lesson.rounds,
            0.0,
        )
    if not (workers and learner.holds_interpreter and X.nbytes < _MOST_BYTES_COPIED):
        return timed_fit(learner.fit, lesson, member.settings)
    portable = replace(lesson, texts={}, rounds=replace(lesson.rounds, stop=None))
    return workers.call_apart(timed_fit, learner.fit, portable, member.settings)
