"""A file's content, decompressed, and refused before it is loaded if it is too large."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow as pa
import yaml

from metacleo.errors import MetaCLEOError, unknown_name
from metacleo.sources.formats.columnar import read_folder
from metacleo.sources.limits import check_bytes, check_shape
from metacleo.sources.source_table import SourceTable

_CHUNK = 2**18
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def content_of(path: Path) -> bytes | SourceTable:
    if path.is_dir():
        return read_folder(path)
    with unpacked(path) as stream:
        check_bytes(path.stat().st_size)
        _check_size(stream)
    with unpacked(path) as stream:
        return stream.read()


def read_yaml(path: Path) -> Any:
    """A user's file. Values stay text: YAML would make a class `no` False and a column `007` 7."""
    try:
        return yaml.load(path.read_bytes(), yaml.BaseLoader)
    except (OSError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
        raise MetaCLEOError(f"Cannot read {str(path)!r}: {cause}") from error


@contextmanager
def unpacked(path: Path) -> Iterator[BinaryIO]:
    """The bytes of the table in `path`. Its first bytes, not its name, say how it is packed."""
    if not path.exists():
        beside = [other.name for other in path.parent.glob("*") if other.suffix == path.suffix]
        raise unknown_name("file", path.name, beside)
    try:
        with _opened(path) as stream:
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError, BadZipFile, RuntimeError) as error:
        raise MetaCLEOError(f"The file cannot be read: {error}.") from error


def _opened(path: Path) -> Any:
    with path.open("rb") as file:
        start = file.read(10)
    if start.startswith(b"\x1f\x8b"):
        return gzip.open(path)
    if re.match(rb"BZh\d1AY&SY", start):
        return bz2.open(path)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open(path)
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        return BufferedReader(pa.input_stream(path, compression="zstd"))
    if start.startswith(b"PK\x03\x04"):
        return _zip_member(path)
    return path.open("rb")


def _zip_member(path: Path) -> Any:
    with ZipFile(path) as archive:
        if _WORKBOOK_PARTS & set(archive.namelist()):
            check_bytes(sum(member.file_size for member in archive.infolist()))
            return path.open("rb")
        names = [n for n in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", n)]
        if len(names) != 1:
            raise MetaCLEOError(
                f"The archive holds {len(names)} files, not one: {names[:5]}. Unpack the table."
            )
        return archive.open(names[0])


def _check_size(stream: Any) -> None:
    """Measure the content without keeping any of it."""
    size = lines = 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        if b"\0\0\0\0" not in chunk[:4096]:  # else it is no text
            lines += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
        check_bytes(size)
        check_shape(rows=lines - 1)
