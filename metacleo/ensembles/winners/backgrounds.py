"""Makes up the few rows that a model's explanations start from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from metacleo.autologging import without_autologging
from metacleo.checks.task import Task
from metacleo.columns.five_rows import MIN_ROWS, sorted_summary
from metacleo.columns.table import Table
from metacleo.columns.text.text_column import Corpus, TextColumn
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.graph.operations import NUMPY
from metacleo.runtime.reasons.background import Background
from metacleo.targets.scores import mean_answer

_CELLS = 120  # the time of an explanation grows with them
_ROWS = (4, 16)
_DRAWS = 12
_SAMPLE_ROWS = 500


@dataclass(frozen=True)
class BackgroundDraws:
    """Several sets of rows, drawn during the fit. One is chosen when the predictor is built."""

    table: Table  # one set after the other
    mean: np.ndarray  # of the labels

    @classmethod
    def of(cls, task: Task) -> Self:
        """Each row sums up a random group of five or more training rows.

        The groups' means would all lie near the middle. So they only rank the groups, and each
        gets the quantile of its rank: the columns keep their spread and their correlations.
        """
        sample = task.table.take(slice(None, None, 1 + len(task) // _SAMPLE_ROWS))
        wanted = int(np.clip(_CELLS // len(sample.sources), *_ROWS))
        count = max(1, min(wanted, len(sample) // MIN_ROWS))
        places = ((np.arange(count) + 0.5) / count * len(sample)).astype(int)
        orders = np.random.default_rng(0).random((_DRAWS, len(sample))).argsort()
        groups = orders[:, : len(sample) // count * count].reshape(_DRAWS, count, -1)

        def made_up(features: np.ndarray, ordered: np.ndarray) -> np.ndarray:
            ranks = pd.DataFrame(features).rank(na_option="bottom").to_numpy(float)
            of_groups = np.vstack(
                [ranks[draw].mean(axis=1).argsort(0).argsort(0) for draw in groups]
            )
            return np.take_along_axis(ordered[places], of_groups, axis=0)

        blank = {
            name: TextColumn(
                Corpus([""], np.zeros((1, column.vector_width)) if column.vector_width else None),
                np.zeros(_DRAWS * count, int),
            )
            for name, column in sample.texts.items()
        }
        numbers = made_up(sample.numbers, sorted_summary(sample.numbers, MIN_ROWS))
        codes = made_up(sample.codes, np.sort(sample.codes, axis=0))
        table = replace(sample, numbers=numbers, codes=codes, texts=blank)
        return cls(table, mean_answer(task.y, task.weights, len(task.target)))

    def chosen(self, ensemble: FittedEnsemble) -> Background:
        """The set whose mean prediction is nearest to the labels' mean."""
        with without_autologging():
            answers = ensemble.forward(NUMPY, self.table).reshape(_DRAWS, -1, len(self.mean))
        best = np.square(answers.mean(axis=1) - self.mean).sum(axis=1).argmin()
        count = answers.shape[1]
        table = self.table.take(slice(best * count, (best + 1) * count))
        # A text's topics are made anew from the text. Only its last number, the length, is parsed.
        sources = table.number_sources
        following = (*sources[1:], None)
        parsed = [
            i for i, name in enumerate(sources) if name not in table.texts or name != following[i]
        ]
        return Background(table.numbers[:, parsed], table.codes)
