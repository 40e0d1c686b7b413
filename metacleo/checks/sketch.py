"""Recognises another version of a table by hashes of its column names."""

import re
from collections.abc import Iterable, Sequence
from hashlib import sha256

from metacleo.sources.values.cells import fold

SKETCH_SIZE = 32
_LEAST_OVERLAP = 0.6
# Names that programs make up, such as 0, V1, f_12 or Unnamed: 3.
_GENERIC = re.compile(
    r"(\w{0,3}?|attr(ibute)?|col(umn)?|feat(ure)?|field|input|unnamed|var(iable)?)[\W_]*\d+|\w"
)


def name_sketch(columns: Iterable[str], label: object) -> tuple[int, ...]:
    """The smallest hashes of the names, each with the label's. Empty if most are generic."""
    names = [fold(name) for name in columns]
    telling = {name for name in names if not _GENERIC.fullmatch(name)}
    if label is None or len(telling) < max(2, len(names) / 2):
        return ()
    digests = (sha256(f"{fold(str(label))}\n{name}".encode()).digest() for name in telling)
    return tuple(sorted(int.from_bytes(digest[:3]) for digest in digests)[:SKETCH_SIZE])


def column_sketch(columns: Iterable[str]) -> tuple[int, ...]:
    """The same whatever the label, to recognise related tables."""
    return name_sketch(columns, "")


def version_overlap(one: Sequence[int], other: Sequence[int]) -> float:
    """The estimated share of names in common, or 0 unless they are versions of one table."""
    smallest = sorted({*one, *other})[:SKETCH_SIZE]
    overlap = len(set(smallest) & set(one) & set(other)) / max(1, len(smallest))
    return overlap if overlap >= _LEAST_OVERLAP else 0.0
