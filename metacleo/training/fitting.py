"""One member fitted on one set of rows."""

from dataclasses import dataclass
from time import thread_time

import numpy as np

from metacleo.learners.definition import Lesson, Model
from metacleo.learners.member import Member
from metacleo.learners.rounds import Rounds
from metacleo.learners.scores import class_shares
from metacleo.learners.views.cache import Encoders, Matrices, TrainingMatrices
from metacleo.learners.views.encoder import Supervision
from metacleo.tables.task import Task
from metacleo.training.splitting import Splitter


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


def training_matrices(task: Task, rows: np.ndarray, splitter: Splitter) -> TrainingMatrices:
    """Views of `rows`, which are in a fair order."""
    weights = task.weights[rows]
    labels = Supervision(
        task.y[rows],
        weights / weights.mean(),
        len(task.classes),
        splitter.seed,
        splitter.take(rows).split,
    )
    return TrainingMatrices(task.table.take(rows), labels)


def fit_member(member: Member, training: TrainingMatrices, rows: int, rounds: Rounds) -> Fit:
    """Fit on the first `rows` rows. Learners see only the classes that occur in them."""
    labels, X = training.labels, training[member.view][:rows]
    start = thread_time()
    y, weights = labels.y[:rows], labels.weights[:rows]
    seen = np.bincount(y, minlength=labels.n_classes) > 0
    renumbered = np.where(seen, np.cumsum(seen) - 1, -1)
    rounds.validation_y = renumbered[rounds.validation_y]
    model: Model = _ClassShares(class_shares(y, weights, labels.n_classes)[seen])
    if seen.sum() > 1 and (np.fmax.reduce(X) > np.fmin.reduce(X)).any():
        categorical = training.categorical(member.view)
        lesson = Lesson(
            X, renumbered[y], weights, int(seen.sum()), categorical, labels.seed, rounds
        )
        model = member.definition.fit(lesson, **member.params)
    fitted = FittedMember(member.view, training.encoders, model, seen)
    return Fit(fitted, rounds, thread_time() - start)
