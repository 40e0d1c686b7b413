"""A table of any size, part by part."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

import numpy as np

from metacleo.sources.databases import is_database
from metacleo.sources.fetching import is_named, named_table
from metacleo.sources.files import content_of
from metacleo.sources.formats.columnar import as_saved, is_parquet, parquet_batches
from metacleo.sources.joining import joined, joined_files
from metacleo.sources.locations import Data, Frame, Place, described, places_of
from metacleo.sources.places import readable
from metacleo.sources.reader import Reader, no_rows
from metacleo.sources.reading import faults_of, parts_in_database, read_source, warn_of_guesses
from metacleo.sources.source_table import SourceTable
from metacleo.sources.streaming.batch import Batch
from metacleo.sources.streaming.text_batches import FileInParts

_PART_BYTES = 2**24

Batches = Callable[[], Iterable[Batch]]


def batches(data: Data, read_options: Mapping[str, Any]) -> Iterator[SourceTable]:
    """The table in parts that are not empty, in constant memory. Each is read only once.

    A column's type may differ between parts, as it may between files.
    """
    if isinstance(data, Frame):
        yield read_source(data, **read_options)
    for place in places_of(data):
        with Source(place, read_options, is_read_once=True) as source:
            yield from (batch.table() for batch in source)


class Source:
    """DATA, which can be read again and again. A pipe, S3 or a database is asked only once."""

    def __init__(
        self, data: Data, read_options: Mapping[str, Any], *, is_read_once: bool = False
    ) -> None:
        self.data, self._read_options, self._is_read_once = data, read_options, is_read_once
        self._reader = Reader.of(**read_options)
        self._copies = ExitStack()
        self._opened: dict[Place, Batches] = {}
        self._paths: dict[Place, Path] = {}
        self._places, self._told = places_of(data), set[str]()
        self._only: Batch | None = None  # all of a small table

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._copies.close()

    def __iter__(self) -> Iterator[Batch]:
        if isinstance(self.data, Frame) and not self._only:
            self._only = Batch(read_source(self.data, **self._read_options))
        if self._only:
            yield self._only
            return
        start = 0
        for place in self._places:
            for batch in self._batches_at(place):
                yield replace(batch, start=start)
                start += len(batch)
        self._only = batch if start == len(batch) else None

    def whole(self) -> SourceTable:
        """Just what `read_source` gives."""
        if self._only or isinstance(self.data, Frame):
            return next(iter(self)).table()
        return self._warned(joined_files({described(at): self._whole(at) for at in self._places}))

    def joined(self, parts: Sequence[tuple[str, SourceTable]]) -> SourceTable:
        """One table of rows from some batches, each with its `place`. The rows keep their index."""
        by_place = defaultdict(list)
        for place, table in parts:
            by_place[place].append(replace(table, notes=()))
        table = self._warned(joined_files({at: joined(found) for at, found in by_place.items()}))
        index = np.concatenate([part.frame.index for _, part in parts])
        return replace(table, frame=table.frame.set_axis(index))

    def _whole(self, place: Place) -> SourceTable:
        with faults_of(place):
            parts = self._open(place)
            if path := self._paths.get(place):
                return self._reader.read(content_of(path))
            return joined([batch.table() for batch in parts()])

    def _batches_at(self, place: Place) -> Iterator[Batch]:
        name, is_empty = described(place), True
        with faults_of(place):
            for batch in filter(len, self._open(place)()):
                self._warn(f"{name}: {note}" for note in batch.notes)
                yield replace(batch, place=name)
                is_empty = False
            if is_empty:
                raise no_rows()

    def _open(self, place: Place) -> Batches:
        if place not in self._opened:
            self._opened[place] = self._newly_opened(place)
        return self._opened[place]

    def _newly_opened(self, place: Place) -> Batches:
        reader = self._reader
        if is_named(place):
            table = reader.read(named_table(str(place)))
            return lambda: [Batch(table)]
        if is_database(place):
            parts = parts_in_database(place, reader)
            if self._is_read_once:
                return lambda: map(Batch, parts)
            copy = self._copies.enter_context(TemporaryFile())  # noqa: SIM115
            for part in parts:
                pickle.dump(part, copy)
            return partial(_unpickled, copy, copy.tell())
        path = self._copies.enter_context(readable(place, check_size=lambda size: None))
        self._paths[place] = path
        if is_parquet(path):
            return lambda: (
                Batch(cells, lambda cells: reader.read(as_saved(cells)))
                for cells in parquet_batches(path, _PART_BYTES)
            )
        return FileInParts(path, reader, _PART_BYTES).__iter__

    def _warned(self, table: SourceTable) -> SourceTable:
        self._warn(table.notes)
        return table

    def _warn(self, notes: Iterable[str]) -> None:
        new = [note for note in notes if note not in self._told]
        self._told.update(new)
        warn_of_guesses(new)


def _unpickled(copy: IO[bytes], size: int) -> Iterator[Batch]:
    """From a temporary file of our own, which has no name that another process could open."""
    copy.seek(0)
    while copy.tell() < size:
        yield Batch(pickle.load(copy))
