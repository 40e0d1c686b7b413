"""A linear support vector machine on the terms of a table's texts, beside its other columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from metacleo.columns.text.text_column import TextColumn
from metacleo.graph.operations import Array, Operations
from metacleo.learners.definition import BOTH_TASKS, Learner, Lesson, Range
from metacleo.learners.text.term_weights import TextScores, TfIdf, rows_within_memory
from metacleo.targets.scores import are_amounts

_SHARPNESS = 3.0  # of margins as logits; calibration corrects it


def svm_weights(
    matrix: Any, y: np.ndarray, weights: np.ndarray, n_classes: int, C: float
) -> tuple[np.ndarray, np.ndarray]:
    """Columns x scores, and the intercepts. Two classes share one score, and more have one each."""
    from sklearn.linear_model import Ridge
    from sklearn.svm import LinearSVC

    if are_amounts(y):  # the same squared loss, with no margin
        ridge = Ridge(alpha=0.5 / C, solver="lsqr", tol=1e-3, max_iter=60).fit(matrix, y, weights)
        return ridge.coef_[:, None].astype(np.float64), np.array([ridge.intercept_], np.float64)
    slopes, intercepts = np.zeros((matrix.shape[1], n_classes)), np.full(n_classes, -1.0)
    if len(seen := np.unique(y)) == 1:
        intercepts[seen] = 1
    else:
        # The dual solver is quicker, but draws from one generator that all threads share.
        svm = LinearSVC(C=C, dual=False, tol=0.02, max_iter=30, random_state=0)
        svm.fit(matrix, y, weights)
        signs = np.array([-1, 1]) if len(seen) == 2 else 1
        slopes[:, seen], intercepts[seen] = svm.coef_.T * signs, svm.intercept_ * signs
    kept = slice(int(n_classes == 2), None)
    return slopes[:, kept], intercepts[kept]


@dataclass(frozen=True)
class _TextSvm:
    scores: TextScores
    others: float
    of_amounts: bool

    reads_text: ClassVar[bool] = True

    def forward(self, xp: Operations, X: Array, texts: Mapping[str, TextColumn] = {}) -> Array:
        scores = self.scores.forward(xp, texts, X * self.others)
        if self.of_amounts:
            return scores
        margins = scores * _SHARPNESS
        return xp.softmax(margins[:, 0] if margins.shape[1] == 1 else margins)


def _fit(lesson: Lesson, *, C: float, others: float) -> _TextSvm:
    """`others` scales the other columns: the less, the more the texts decide."""
    rows = slice(rows_within_memory(lesson.texts, *lesson.X.shape))
    texts = {name: column.take(rows) for name, column in lesson.texts.items()}
    tf_idf = TfIdf.learn(texts, lesson.min_rows, lesson.n_classes)
    matrix = tf_idf.matrix(texts, lesson.X[rows] * others)
    found = svm_weights(matrix, lesson.y[rows], lesson.weights[rows], lesson.n_classes, C)
    return _TextSvm(tf_idf.scores(*found), others, lesson.of_amounts)


TEXT_SVM = Learner(
    _fit,
    {
        "C": Range(0.05, 3.0, log=True, default=0.4, bounds=(1e-6, 1e3)),
        "others": Range(0.005, 0.5, log=True, default=0.1, bounds=(0, 100)),
    },
    ("squashed", "splines"),
    tasks=BOTH_TASKS,
)
