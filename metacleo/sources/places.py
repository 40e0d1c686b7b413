"""Reading from and writing to a place: a path, standard input, or an object in S3."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from metacleo.errors import MetaCLEOError
from metacleo.sources.databases import is_database
from metacleo.sources.limits import check_bytes
from metacleo.sources.locations import Data, Place, described, places_of
from metacleo.sources.remote import s3

STANDARD_INPUT = "-"


@contextmanager
def readable(place: Place, check_size: Callable[[int], object] = check_bytes) -> Iterator[Path]:
    """A path that can be read more than once. What comes from a pipe or from S3 is copied there."""
    path = Path(place).expanduser()
    is_pipe = path.is_fifo() or path.is_char_device()
    if place != STANDARD_INPUT and not is_pipe and not s3.is_s3(place):
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "table")
        if s3.is_s3(place):
            s3.download(str(place), copy, check_size)
        else:
            opened = nullcontext(sys.stdin.buffer) if place == STANDARD_INPUT else path.open("rb")
            with opened as pipe, copy.open("wb") as file:
                while file.write(pipe.read(2**20)):
                    check_size(file.tell())
        yield copy


@contextmanager
def writable(place: Place) -> Iterator[Path]:
    """A path to write to. What `place` held is replaced only once all has been written."""
    try:
        if s3.is_s3(place):
            with TemporaryDirectory() as folder:
                yield (draft := Path(folder, Path(place).name))
                s3.upload(draft, str(place))
            return
        path = Path(place).expanduser()
        if _is_stream(path):
            yield path
            return
        final = path.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=final.parent) as folder:
            yield (draft := Path(folder, path.name))
            if final.exists():
                shutil.copymode(final, draft)
            draft.replace(final)
    except (OSError, MetaCLEOError) as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise MetaCLEOError(f"Cannot write to {str(place)!r}: {cause}.") from error.__cause__


def check_destination(place: Place, inputs: Iterable[Data | None]) -> None:
    """Refuses a place that cannot be written, or that is one of the job's own `inputs`."""
    try:
        problem = _problem(
            place, [p for data in inputs if data is not None for p in places_of(data)]
        )
    except OSError as error:
        problem = str(error.strerror)
    if problem:
        raise MetaCLEOError(f"Cannot write to {described(place)!r}: {problem}.")


def _problem(place: Place, inputs: list[Place]) -> str | None:
    overwrites = "it is an input, and would be overwritten"
    if is_database(place):
        return "name a file"
    if s3.is_s3(place):
        objects = [s3.bucket_and_key(str(source)) for source in inputs if s3.is_s3(source)]
        return overwrites if s3.bucket_and_key(str(place)) in objects else None
    path, *sources = map(_file_of, (place, *inputs))
    if path.is_dir():
        return "it is a folder; name a file"
    if not path.parent.is_dir():
        return f"there is no folder {str(path.parent)!r}"
    if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
        return overwrites
    needed = [path] if _is_stream(path) else [path, path.resolve().parent]
    return None if all(os.access(p, os.W_OK) for p in needed if p.exists()) else "permission denied"


def _file_of(place: Place) -> Path:
    if not is_database(place):
        return Path(place).expanduser()
    from metacleo.sources.databases.address import Address

    return Address.of(str(place)).file or Path()


def _is_stream(path: Path) -> bool:
    """Such as a pipe or /dev/stdout, which cannot be replaced."""
    return path.exists() and (not path.is_file() or path.is_relative_to("/dev"))
