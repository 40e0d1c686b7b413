"""One member fitted on one set of rows."""

from dataclasses import dataclass

import numpy as np

from metacleo.checks.task import Task
from metacleo.learners.definition import Lesson, Model
from metacleo.learners.member import Member
from metacleo.learners.rounds import Rounds
from metacleo.learners.timing import timed_fit
from metacleo.learners.views.cache import Encoders, Matrices, TrainingMatrices
from metacleo.learners.views.encoder import Supervision
from metacleo.targets.scores import class_shares
from metacleo.training.splitting import Splitter
from metacleo.training.workers import Workers

_MOST_BYTES_COPIED = 100e6


@dataclass(frozen=True)
class _ClassShares:
    """The model of rows that offer nothing to learn: one class, or no differences."""

    shares: np.ndarray

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.tile(self.shares, (len(X), 1))


@dataclass(frozen=True)
class FittedMember:
    view: str
    encoders: Encoders
    model: Model
    seen: np.ndarray  # for each class, whether the rows held it

    def predict_proba(self, matrices: Matrices) -> np.ndarray:
        return self.widened(self.model.predict_proba(matrices[self.view]))

    def widened(self, of_seen: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(of_seen), len(self.seen)), of_seen.dtype)
        probabilities[:, self.seen] = of_seen
        return probabilities


@dataclass(frozen=True)
class Fit:
    fitted: FittedMember
    rounds: Rounds
    seconds: float  # of processor time, without the view


def training_matrices(task: Task, seed: int) -> TrainingMatrices:
    """Views of a task whose rows are in a fair order."""
    weights, split = task.weights / task.weights.mean(), Splitter.of(task, seed).split
    return TrainingMatrices(
        task.table, Supervision(task.y, weights, len(task.classes), seed, split)
    )


def fit_member(
    member: Member,
    training: TrainingMatrices,
    rows: int,
    rounds: Rounds,
    workers: Workers | None = None,
) -> Fit:
    """Fit on the first `rows` rows. Learners see only the classes that occur in them."""
    labels, X = training.labels, training[member.view][:rows]
    y, weights = labels.y[:rows], labels.weights[:rows]
    seen = np.bincount(y, minlength=labels.n_classes) > 0
    renumbered = np.where(seen, np.cumsum(seen) - 1, -1)
    rounds.validation_y = renumbered[rounds.validation_y]
    model: Model = _ClassShares(class_shares(y, weights, labels.n_classes)[seen])
    seconds = 0.0
    if seen.sum() > 1 and (np.fmax.reduce(X) > np.fmin.reduce(X)).any():
        categorical = training.categorical(member.view)
        lesson = Lesson(
            X, renumbered[y], weights, int(seen.sum()), categorical, labels.seed, rounds
        )
        model, rounds, seconds = _taught(member, lesson, workers)
    fitted = FittedMember(member.view, training.encoders, model, seen)
    return Fit(fitted, rounds, seconds)


def _taught(member: Member, lesson: Lesson, workers: Workers | None) -> tuple[Model, Rounds, float]:
    learner = member.definition
    if not (workers and learner.holds_interpreter and lesson.X.nbytes < _MOST_BYTES_COPIED):
        return timed_fit(learner.fit, lesson, member.params)
    result = workers.call_apart(timed_fit, learner.fit, lesson, member.params)
    lesson.rounds.out_of_time()  # the process asked only its own copy of the deadline
    return result
