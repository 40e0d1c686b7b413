"""Finding the header among the first rows of a sheet or a text file."""

from collections import Counter
from collections.abc import Sequence

from metacleo.sources.values.dates import read_date
from metacleo.sources.values.numerals import read_number

HEAD_ROWS = 100  # the header is among these, not counting empty ones


def extent(row: Sequence[str]) -> int:
    """The length of `row` without the empty cells at its end."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return end


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """The place of the header among `rows`, none of which is empty. Titles and notes precede it."""
    extents = [extent(row) for row in rows]
    tally = Counter(extents)
    usual = max(tally, key=lambda length: (tally[length], length))
    margin = min(next(i for i, cell in enumerate(row) if cell.strip()) for row in rows)
    first_full = next(place for place, length in enumerate(extents) if length >= usual)
    if first_full and _names_columns(rows[first_full], rows[first_full + 1 :]):
        return first_full
    if max(extents) <= margin + 1:
        return 0
    for place, row in enumerate(rows):
        below = rows[place + 1 :]
        is_comment = row[0].startswith("#") and (
            len(row) != len(rows[-1]) or (len(below) > 1 and _names_columns(below[0], below[1:]))
        )
        filled = sum(bool(cell.strip()) for cell in row)
        is_title = filled == 1 and (extents[place] == margin + 1 or usual > margin + 2)
        if not (is_comment or is_title):
            return place
    return 0


def _names_columns(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether `row` holds only words, none of which comes again in its column."""
    names = [(place, cell.strip()) for place, cell in enumerate(row) if cell.strip()]
    if any(value == value for _, name in names for value in (*read_number(name), *read_date(name))):
        return False
    return not any(
        place < len(other) and other[place].strip() == name
        for other in below
        for place, name in names
    )
