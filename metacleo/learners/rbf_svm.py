"""A support vector machine that predicts by matrix products, where libsvm loops over rows."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from sklearn.svm import SVC

from metacleo.graph.operations import Array, Operations
from metacleo.learners.definition import DENSE_VIEWS, Learner, Lesson, Range
from metacleo.learners.kernels import Kernel, typical_distance


@dataclass
class _SupportVectors:
    width: float  # of the kernel
    vectors: np.ndarray  # in order of class, and divided by `width`
    counts: np.ndarray  # of each class
    coefficients: np.ndarray  # of each vector against each other class
    intercepts: np.ndarray  # of each pair of classes

    def forward(self, xp: Operations, X: Array) -> Array:
        width = max(len(self.vectors), len(self.counts) ** 2)
        rows = X.astype(np.float64) / self.width
        return xp.softmax(xp.by_blocks(partial(self._scores, xp), rows, width))

    def _scores(self, xp: Operations, rows: Array) -> Array:
        """scikit-learn's `decision_function`: each class's duels won, and their margins."""
        kernel = Kernel("gaussian").forward(xp, rows, self.vectors, np.float64)
        if (classes := len(self.counts)) == 2:
            return kernel @ self.coefficients[0] + self.intercepts[0]
        ends = pairwise(np.r_[0, np.cumsum(self.counts)])
        pulls = xp.hstack([kernel[:, a:b] @ self.coefficients[:, a:b].T for a, b in ends])
        first, second = np.triu_indices(classes, 1)
        of_first, of_second = first * (classes - 1) + second - 1, second * (classes - 1) + first
        leads = pulls[:, of_first] + pulls[:, of_second] + self.intercepts
        pairs, signs = np.zeros((classes, classes), int), np.zeros((classes, classes))
        pairs[first, second] = pairs[second, first] = np.arange(len(first))
        signs[first, second], signs[second, first] = 1, -1
        duels = leads[:, pairs] * signs
        margins = duels.sum(axis=2)
        return (duels > 0).sum(axis=2) + margins / (3 * (xp.abs(margins) + 1))


def _fit(lesson: Lesson, *, C: float, bandwidth: float) -> _SupportVectors:
    width = bandwidth * typical_distance(lesson.X)
    svm = SVC(C=C, gamma=width**-2, max_iter=20 * len(lesson.y) + 1000, random_state=lesson.seed)
    svm.fit(lesson.X, lesson.y, sample_weight=lesson.weights)
    vectors = svm.support_vectors_ / width
    return _SupportVectors(width, vectors, svm.n_support_, svm.dual_coef_, svm.intercept_)


RBF_SVM = Learner(
    _fit,
    {
        "C": Range(0.1, 300.0, log=True, default=5.0, bounds=(1e-6, 1e5)),
        "bandwidth": Range(0.2, 5.0, log=True, default=1.0, bounds=(0.01, 100)),
    },
    DENSE_VIEWS,
    stores_rows=True,
    max_rows=5000,
)
