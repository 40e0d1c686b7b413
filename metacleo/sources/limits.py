"""The largest table that is read whole."""

from metacleo.errors import MetaCLEOError

MAX_BYTES = 4_000_000_000  # of a file, and of its content once decompressed
MAX_ROWS = 20_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 1_000_000_000
MAX_SHEET_CELLS = 100_000_000
MAX_CLASSES = 1_000


class TooLarge(MetaCLEOError):
    """A table is past one of these limits."""


def check_bytes(size: int) -> None:
    _check(size, MAX_BYTES, "bytes, uncompressed")


def check_shape(rows: int = 0, columns: int = 0) -> None:
    _check(rows, MAX_ROWS, "rows")
    _check(columns, MAX_COLUMNS, "columns")
    _check(rows * columns, MAX_CELLS, "cells")


def _check(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise TooLarge(
            f"The table is past the limit of {limit:,} {unit}: it has at least {count:,}. "
            "Use a part of it."
        )
