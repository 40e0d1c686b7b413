"""A store's repository as one fit sees it: listed once, and replaced by the seed if it fails."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from metacleo.errors import Notice, notice
from metacleo.repository.catalogue import Catalogue
from metacleo.repository.records import EnsembleRecord, TaskRecord
from metacleo.repository.seed import SeedRepository
from metacleo.repository.task_results import TaskResults
from metacleo.tracking import REPOSITORY_EXPERIMENT
from metacleo.tracking.failures import NotAllowed, StoreFailure, WrongLogin
from metacleo.tracking.past_tasks.repository import MlflowRepository, open_repository


class FitRepository:
    """After its first failure the store is not asked again, so a fit waits for it only once."""

    def __init__(self, uri: str | None = None, experiment: str = REPOSITORY_EXPERIMENT) -> None:
        self.notices: list[Notice] = []
        self.stored: MlflowRepository | None = None  # None once it has failed
        self._seed = SeedRepository()
        self._catalogue: Catalogue | None = None
        with self._surviving():
            self.stored = open_repository(uri, experiment)
            self.notices = self.stored.notices

    def known_ids(self) -> dict[str, int | None]:
        if self.stored:
            with self._surviving():
                known, self._catalogue = self.stored.listing()
                return known
        return {}

    def catalogue(self) -> Catalogue:
        if self._catalogue is None:
            self.known_ids()
        return self._seed.catalogue() if self._catalogue is None else self._catalogue

    def results(self, tasks: Catalogue) -> list[TaskResults]:
        if self.stored:
            with self._surviving():
                return self.stored.results(tasks)
        return self._seed.results(tasks.take(np.flatnonzero(tasks.rows.task_id.isin(self._ids))))

    def ensembles(self, task_id: str) -> list[EnsembleRecord]:
        if self.stored:
            with self._surviving():
                return self.stored.ensembles(task_id)
        return self._seed.ensembles(task_id) if task_id in self._ids else []

    def add(self, record: TaskRecord) -> bool:
        if not self.stored:
            raise StoreFailure("The repository could not be read.")
        return self.stored.add(record)

    @property
    def _ids(self) -> list[str]:
        return [task.task_id for task in self._seed.tasks()]

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        """A wrong login or a lack of rights will not pass by itself, so it stays an error."""
        try:
            yield
        except WrongLogin, NotAllowed:
            raise
        except StoreFailure as failure:
            self.stored = None
            told = f"The repository could not be read, so the seed stood in for it. {failure}"
            self.notices.append(notice("repository", told))
