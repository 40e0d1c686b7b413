"""The block made of the terms of a table's texts."""

from typing import Any

import numpy as np

from metacleo.columns.table import Table
from metacleo.graph.operations import NUMPY, Array, Operations
from metacleo.learners.text.term_weights import TfIdf, rows_within_memory
from metacleo.learners.text.text_svm import svm_weights
from metacleo.learners.views.encoder import Encoder, Supervision

INNER_FOLDS = 3
_C = 0.3


class WordScores(Encoder):
    """What a linear model of the texts alone says; out of fold for the training rows."""

    def learn(self, table: Table, labels: Supervision, *blocks: np.ndarray) -> None:
        if table.texts:
            sample = table.take(slice(rows_within_memory(table.texts, len(table))))
            tf_idf = TfIdf.learn(sample.texts, labels.min_rows, labels.n_classes, keeps_rare=True)
            matrix = tf_idf.matrix(sample.texts, sample.numbers[:, :0])
            self.scores = tf_idf.scores(*_weights(matrix, labels, slice(len(sample))))

    def forward(self, xp: Operations, table: Table, *blocks: Array) -> Array:
        nothing = xp.zeros_per_row(table.numbers, 0)
        return self.scores.forward(xp, table.texts, nothing) if table.texts else nothing

    def of_training_rows(
        self, table: Table, labels: Supervision, *blocks: np.ndarray
    ) -> np.ndarray:
        if not table.texts:
            return self.forward(NUMPY, table)
        size = rows_within_memory(table.texts, len(table))
        scores = np.full((len(table), len(self.scores.intercepts)), np.nan)
        if size < len(table):  # it has not learned from the others
            scores[size:] = self.forward(NUMPY, table.take(slice(size, None)))
        matrix = self.scores.tf_idf.matrix(table.take(slice(size)).texts, scores[:size, :0])
        for split in labels.splits(INNER_FOLDS):
            known, held = (rows[rows < size] for rows in split)
            if len(known):
                slopes, intercepts = _weights(matrix[known], labels, known)
                scores[held] = matrix[held] @ slopes + intercepts
        return scores


def _weights(
    matrix: Any, labels: Supervision, rows: np.ndarray | slice
) -> tuple[np.ndarray, np.ndarray]:
    return svm_weights(matrix, labels.y[rows], labels.weights[rows], labels.n_classes, _C)
