"""A team's tenth related table against its first: python -m benchmarks.related_tables [FAMILIES]

A large table is dealt into ten parts, like regions, and a test set. The last part is fitted as if
it were the team's first, and again after the other nine were remembered. The table's family is left
out of the seed. Fits are real, on one core; the repository is kept in memory.
"""

import sys
import time
from itertools import islice

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import log_loss

from benchmarks.tasks import load, sample_of_families, task_index
from metacleo import MetaCLEOClassifier
from metacleo.checks.sketch import column_sketch
from metacleo.fitting import fit_table
from metacleo.options import Options
from metacleo.repository.catalogue import Catalogue
from metacleo.repository.records import EnsembleRecord, TaskRecord
from metacleo.repository.remembering import remembered_record
from metacleo.repository.seed import SeedRepository
from metacleo.repository.task_results import TaskResults
from metacleo.sources.examples import Examples

_PARTS, _ROWS, _TEST_ROWS = 10, 500, 5000
_OPTIONS = Options(n_jobs=1, time=None)


class TeamRepository(SeedRepository):
    def __init__(self, family: str) -> None:
        super().__init__([family])
        self._records: dict[str, TaskRecord] = {}

    def remember(self, X: pd.DataFrame, y: pd.Series) -> None:
        about = {"name": f"part {len(self._records)}", "source": "", "credit": ""}
        examples = Examples(X, y, None, {}, description=about)
        fit = fit_table(examples, _OPTIONS, self)
        recipe, board = fit.winner.ensemble.recipe, fit.winner.summary.leaderboard
        record = remembered_record(
            examples, fit.diagnostics, recipe, board, fit.diagnostics.profile
        )
        self._records[record.summary.task_id] = record

    def catalogue(self) -> Catalogue:
        return Catalogue.of([*self.tasks(), *(record.summary for record in self._records.values())])

    def results(self, tasks: Catalogue) -> list[TaskResults]:
        ids = tasks.rows.task_id
        own = [self._records[key] for key in ids if key in self._records]
        of_seed = super().results(tasks.take(np.flatnonzero(~ids.isin(self._records))))
        return of_seed + [TaskResults.of(one.summary, one.pool) for one in own if one.pool]

    def ensembles(self, task_id: str) -> list[EnsembleRecord]:
        record = self._records.get(task_id)
        return record.ensembles if record else super().ensembles(task_id)


def measure(name: str) -> dict[str, float]:
    """The tenth's test log loss and processor time, over the first's."""
    X, y = load(name)
    order = np.random.default_rng(0).permutation(len(y))
    *earlier, last = np.split(order[: _PARTS * _ROWS], _PARTS)
    test = order[_PARTS * _ROWS :][:_TEST_ROWS]
    test = test[y.iloc[test].isin(y.iloc[last])]

    def fitted(repository: SeedRepository) -> np.ndarray:
        start = time.process_time()
        model = MetaCLEOClassifier(n_jobs=1, time=None, repository=repository, allow_unseen=True)
        model.fit(X.iloc[last], y.iloc[last])
        seconds = time.process_time() - start
        loss = log_loss(y.iloc[test], model.predict_proba(X.iloc[test]), labels=model.classes_)
        return np.array([loss, seconds])

    team = TeamRepository(family := task_index().family[name])
    for rows in earlier:
        team.remember(X.iloc[rows], y.iloc[rows])
    ratios = fitted(team) / fitted(TeamRepository(family))
    print(f"{name}: log loss {ratios[0]:.3f}, time {ratios[1]:.2f}", flush=True)
    return dict(zip(("log loss", "time"), ratios, strict=True))


def main() -> None:
    names = sample_of_families("rows >= 7000 and features <= 40 and classes <= 5", 60)
    named = (name for name in names if column_sketch(load(name)[0]))
    count = int(sys.argv[1]) if sys.argv[1:] else 12
    for what, ratios in pd.DataFrame(map(measure, islice(named, count))).items():
        print(f"{what}: median {ratios.median():.3f}, geometric mean {gmean(ratios):.3f}")


if __name__ == "__main__":
    main()
