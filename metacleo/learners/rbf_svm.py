"""A support vector machine that predicts by matrix products, where libsvm loops over rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from sklearn.svm import SVC

from metacleo.learners.definition import Learner, Lesson, Range
from metacleo.learners.kernels import Kernel, row_blocks, typical_distance
from metacleo.learners.views import DENSE_VIEWS
from metacleo.targets.scores import softmax


@dataclass
class _SupportVectors:
    width: float  # of the kernel
    vectors: np.ndarray  # in order of class, and divided by `width`
    counts: np.ndarray  # of each class
    coefficients: np.ndarray  # of each vector against each other class
    intercepts: np.ndarray  # of each pair of classes

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        rows = X.astype(np.float64) / self.width
        blocks = row_blocks(len(X), len(self.vectors))
        return softmax(np.concatenate([self._scores(rows[block]) for block in blocks]))

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        """scikit-learn's `decision_function`: each class's duels won, and their margins."""
        kernel, classes = Kernel("gaussian")(rows, self.vectors), len(self.counts)
        if classes == 2:
            return kernel @ self.coefficients[0] + self.intercepts[0]
        ends = pairwise(np.r_[0, np.cumsum(self.counts)])
        pulls = np.stack([self.coefficients[:, a:b] @ kernel[:, a:b].T for a, b in ends])
        first, second = np.triu_indices(classes, 1)
        duels = np.zeros((classes, classes, len(rows)))
        duels[first, second] = pulls[first, second - 1] + pulls[second, first]
        duels[first, second] += self.intercepts[:, None]
        duels[second, first] = -duels[first, second]
        margins = duels.sum(axis=1)
        return ((duels > 0).sum(axis=1) + margins / (3 * (np.abs(margins) + 1))).T


def _fit(lesson: Lesson, *, C: float, bandwidth: float) -> _SupportVectors:
    width = bandwidth * typical_distance(lesson.X)
    svm = SVC(C=C, gamma=width**-2, max_iter=20 * len(lesson.y) + 1000, random_state=lesson.seed)
    svm.fit(lesson.X, lesson.y, sample_weight=lesson.weights)
    vectors = svm.support_vectors_ / width
    return _SupportVectors(width, vectors, svm.n_support_, svm.dual_coef_, svm.intercept_)


RBF_SVM = Learner(
    _fit,
    {"C": Range(0.1, 300.0, log=True), "bandwidth": Range(0.2, 5.0, log=True)},
    DENSE_VIEWS,
    stores_rows=True,
    max_rows=5000,
)
