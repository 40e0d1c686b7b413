"""Working on several batches of rows at once."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice

from metacleo.errors import MetaCLEOError


def allowed_cores(n_jobs: int | None) -> int:
    from joblib import cpu_count, effective_n_jobs  # slow to import, and one batch needs none

    if n_jobs == 0:
        raise MetaCLEOError("Option n_jobs is 0: give the number of cores, or -1 for all.")
    return min(effective_n_jobs(n_jobs), cpu_count())


def map_in_threads[T, R](
    work: Callable[[T], R], batches: Iterable[T], n_jobs: int | None
) -> Iterator[R]:
    """In order. It takes only a few batches ahead, so they may be read while others are worked."""
    rest = iter(batches)
    first = list(islice(rest, 2))
    if len(first) < 2 or (cores := allowed_cores(n_jobs)) == 1:
        yield from map(work, chain(first, rest))
        return
    with ThreadPoolExecutor(cores) as threads:
        yield from threads.map(work, chain(first, rest), buffersize=2 * cores)
