"""The id under which a repository knows a table."""

from collections.abc import Mapping

from metacleo.checks.digest import DIGEST_LENGTH
from metacleo.checks.task import Task
from metacleo.options import Options
from metacleo.repository.seed import SeedRepository
from metacleo.sources.examples import Examples


def known_id(
    task: Task, examples: Examples, options: Options, known: Mapping[str, int | None]
) -> str:
    """The table's digest, unless it has another id in the seed or among the `known` ones.

    Those come with their tasks' rows, or with None where that is no longer known.
    """
    seed_ids = SeedRepository().ids_by_digest
    if task.digest in seed_ids or task.digest in known:
        return seed_ids.get(task.digest, task.digest)
    older = {key for key, rows in known.items() if rows in (None, task.given_rows)}
    older = {key for key in older if len(key) != DIGEST_LENGTH} - set(seed_ids.values())
    if older:
        from metacleo.migrations.digests import format_1_digests

        return next(filter(older.__contains__, format_1_digests(examples, options)), task.digest)
    return task.digest
