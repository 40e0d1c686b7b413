"""What DATA is: one place, several, a pattern or a DataFrame; and how it is written down."""

import glob
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from metacleo.errors import MetaCLEOError, without_secrets
from metacleo.sources.databases import is_database
from metacleo.sources.remote import s3


@runtime_checkable
class Frame(Protocol):
    """A table of pandas, Polars or Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Place = str | os.PathLike[str]
Data = Place | Sequence[Place] | Frame
_PATTERN = re.compile(r"[*?[]")


def as_given(data: Data) -> list[Place]:
    """The places that `data` names. A DataFrame names none."""
    if isinstance(data, Frame):
        return []
    return [data] if isinstance(data, str | os.PathLike) else list(data)


def places_of(data: Data) -> list[Place]:
    """Each place once. A pattern's files come in order of name, with 2 before 10."""
    found: dict[object, Place] = {}
    for place in (match for given in as_given(data) for match in _matches(given)):
        is_file = isinstance(place, os.PathLike) or "://" not in place
        found.setdefault(Path(place).expanduser().absolute() if is_file else place, place)
    if not found and not isinstance(data, Frame):
        raise MetaCLEOError("Name at least one file.")
    return list(found.values())


def public_words(data: Data) -> list[str]:
    """As it was given, but without any password."""
    return ["DataFrame"] if isinstance(data, Frame) else list(map(_public, as_given(data)))


def described(data: Data) -> str:
    """For a message or a run. Several places are quoted as in a shell."""
    words = public_words(data)
    return words[0] if len(words) == 1 else shlex.join(words)


def natural_order(name: object) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name))


def _public(place: Place) -> str:
    if not is_database(place):
        return without_secrets(str(place))
    from metacleo.sources.databases.address import Address

    return str(Address.of(str(place)))


def _matches(place: Place) -> Sequence[Place]:
    text = str(place)
    if is_database(place) or not _PATTERN.search(text) or Path(text).expanduser().exists():
        return [place]
    if s3.is_s3(place):
        found = s3.matching(text)
    else:
        found = glob.glob(str(Path(text).expanduser()), recursive=True)  # noqa: PTH207
    if not found:
        raise MetaCLEOError(f"No file matches {text!r}.")
    return sorted(found, key=natural_order)
