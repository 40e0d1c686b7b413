"""What the repository has to say of a task: its neighbours and their best recipes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Self

from metacleo.checks.task import Task
from metacleo.learners.member import Member, in_turn
from metacleo.metalearning.planning.past_results import PastResults
from metacleo.metalearning.ranking import RANKINGS, ranked
from metacleo.metalearning.similarity import Neighbor
from metacleo.options import Options
from metacleo.repository.catalogue import Catalogue, Repository
from metacleo.repository.histories import searched_versions
from metacleo.repository.records import WINNER, EnsembleRecord

_SHOWN = 5
_BEST_OF_EACH = 8


@dataclass(frozen=True)
class Neighborhood:
    neighbors: list[Neighbor] = field(default_factory=list)
    records: list[EnsembleRecord] = field(default_factory=list)  # of the first neighbour
    last_winner: EnsembleRecord | None = None  # on an earlier version of the same table

    @classmethod
    def of(
        cls,
        repository: Repository,
        task: Task,
        find: Callable[[Catalogue], Iterator[Neighbor]],
        options: Options,
    ) -> Self:
        """From the nearest task that still has ensembles. A table is not its own neighbour."""
        tasks = repository.catalogue().of_kind(task.target.kind).without(task.task_id)
        neighbors = _one_of_each_history(find(tasks) if tasks else ())
        for neighbor in neighbors:
            records = repository.ensembles(neighbor.task.task_id)
            if not records:
                continue
            winner = None
            if neighbor.is_earlier_version:
                winner = min(records, key=lambda r: (r.name != WINNER, r.metrics.get("brier", 2)))
            for version in searched_versions(neighbor.task, tasks):
                records = _joined(records, repository.ensembles(version.task_id), version.name)
            best = ranked(records, RANKINGS[options.ranking])
            best.sort(key=lambda record: record is not winner)
            return cls([neighbor, *islice(neighbors, _SHOWN - 1)], best[: options.top_h], winner)
        return cls()

    def best_members(self, past_results: PastResults) -> list[Member]:
        """Each neighbour's best, taking turns; then the members of the first one's recipes."""
        bests = [past_results.best_members(n.task.task_id)[:_BEST_OF_EACH] for n in self.neighbors]
        inherited = [member for record in self.records for member in record.recipe.members]
        return list(dict.fromkeys(in_turn(*bests) + inherited))


def _one_of_each_history(neighbors: Iterable[Neighbor]) -> Iterator[Neighbor]:
    seen = set()
    for neighbor in neighbors:
        if neighbor.task.first_id not in seen:
            seen.add(neighbor.task.first_id)
            yield neighbor


def _joined(
    records: list[EnsembleRecord], earlier: list[EnsembleRecord], version: str
) -> list[EnsembleRecord]:
    """With an earlier version's other recipes, each under a name of its own."""
    joined = {record.name: record for record in records}
    for record in earlier:
        if all(record.recipe != known.recipe for known in joined.values()):
            name = f"{record.name} of {version}" if record.name in joined else record.name
            joined.setdefault(name, record.model_copy(update={"name": name}))
    return list(joined.values())
