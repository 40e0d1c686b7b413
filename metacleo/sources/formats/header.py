"""Finding the column names among the first rows of a sheet or a text file."""

import re
from collections.abc import Sequence
from itertools import accumulate, islice
from statistics import mode
from typing import NamedTuple

from metacleo.sources.formats.row_evidence import SCALE, weigh

HEAD_ROWS = 100  # the header is among these, not counting empty ones
_MOST_HEADER_ROWS = 4
_MOST_TITLES = 10  # above a table of two or three columns
_YEAR = re.compile(r" (?:19|20)\d\d\b")
_UNIT = re.compile(
    rf"[(\[].*[)\]]|{SCALE}\S+|\W+\w?|[kmc]?[gml][23]?|m?s|min|h|years|days|pcs|usd|eur|", re.I
)
_NO_UNIT = re.compile(r"[(\[]?[-\u2013\u2014]*[)\]]?")
_PLACEHOLDER = re.compile(r"(?:column|col|field|var|[vx])?[ _]?\d+", re.IGNORECASE)

Rows = Sequence[Sequence[str]]


class Header(NamedTuple):
    names: list[str]
    end: int  # the place of the first row below it
    notes: tuple[str, ...] = ()  # what was guessed


def extent(row: Sequence[str]) -> int:
    """The length of `row` without the empty cells at its end."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return end


def find_header(rows: Rows, header_row: int | None) -> Header:
    """Some of `rows` are not empty. They start at `header_row`, which is 0 if there is none."""
    places = list(islice((place for place, row in enumerate(rows) if extent(row)), HEAD_ROWS))
    head = [[cell.strip() for cell in rows[place]] for place in places]
    top = _below_titles(head, places) if header_row is None else 0
    if header_row != 0 and _lacks_name_of_row_names(head[top], head[top + 1 :]):
        head[top].insert(0, "")
    if header_row == 0 or (header_row is None and weigh(head[top], head[top + 1 :]).is_data):
        if not top or _filled(head[top - 1]) < 2 or head[top - 1][0].startswith("#"):
            guess = "The first row is read as values, so the columns are named 0, 1 and so on."
            names = [str(place) for place in range(len(head[top]))]
            return Header(names, places[top], () if header_row == 0 else (_hinted(guess),))
        top -= 1
    end, last = top + 1, min(len(head) - 1, top + _MOST_HEADER_ROWS)
    while end < last and _continues(head[end - 1], head[end], head[end + 1 :]):
        end += 1
    names = head[top] if header_row else _names(head[:end], top)
    guess = f"The header is read as {end - top} rows, of which the last starts {head[end - 1][:4]}."
    return Header(names, places[end - 1] + 1, (_hinted(guess),) * (end - top > 1))


def _hinted(guess: str) -> str:
    return f"{guess} If that is wrong, set header_row (--header-row)."


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _below_titles(head: Rows, places: list[int]) -> int:
    """The place of the first row that is no title or comment, and fills most of the width."""
    usual = mode(map(_filled, reversed(head)))
    for place, row in enumerate(head):
        below = head[place + 1 :]
        is_comment = row[0].startswith("#") and (
            len(row) != len(head[-1]) or (len(below) > 1 and weigh(below[0], below[1:]).is_names)
        )
        above_row_names = not row[0] and extent(row) == extent(head[-1]) == 2
        if not is_comment and 2 * (_filled(row) + above_row_names) > usual:
            return place + _wide_titles(head[place:], places[place:], usual)
    return 0


def _lacks_name_of_row_names(names: Sequence[str], below: Rows) -> bool:
    """R writes a name before each row, and nothing above those names."""
    return (
        {len(row) for row in below} == {len(names) + 1}
        and any(row[-1] for row in below)
        and len({row[0] for row in below}) == len(below)
    )


def _wide_titles(head: Rows, places: list[int], width: int) -> int:
    """How many rows are titles all the same: "From:,May" fills most of a narrow table."""
    for place, row in enumerate(head[1:_MOST_TITLES], 1):
        if _filled(head[place - 1]) > 2:
            break
        evidence, above = weigh(row, head[place + 1 :]), " ".join(head[place - 1])
        is_wordy = evidence.odd > 1 and above.count(" ") > " ".join(row).count(" ")
        is_title = ": " in above or (place == 1 and (is_wordy or _YEAR.search(above)))
        is_names = evidence.odd and not evidence.fitting and not _are_units(row)
        stands_apart = places[place] > places[place - 1] + 1
        if (is_title or stands_apart) and is_names and _filled(row) >= width and ":" not in row[0]:
            return place
    return 0


def _continues(upper: Sequence[str], row: Sequence[str], below: Rows) -> bool:
    """Whether `row` holds further names, units or descriptions. One stray value is not enough."""
    units = [cell for cell in row if not _NO_UNIT.fullmatch(cell)]
    evidence = weigh(row, below)
    # Dashes, with at most one word above numbers, would tell nothing as a row of values.
    if len(row) > 1 and (not units or (len(units) == 1 and evidence.words_above_quantities)):
        return True
    if evidence.fitting:
        return False
    has_groups = len(set(upper[: len(row)]) - {""}) < extent(row) - (not upper[0])
    if evidence.words_above_quantities:
        return evidence.odd > 1 or has_groups or (_are_units(row) and len(row) > 1)
    return has_groups and evidence.odd > 1


def _are_units(row: Sequence[str]) -> bool:
    return all(map(_UNIT.fullmatch, row))


def _names(rows: Rows, top: int) -> list[str]:
    """The first row from `top` that names every column, or else two rows joined."""
    width = max(map(len, rows[top:]))
    padded = [[*row, *[""] * width][:width] for row in rows]
    first = top - (top == len(rows) - 1 > 0 and _is_group_row(padded[top - 1], padded[top]))
    if first == len(rows) - 1:
        return padded[top]
    named = sum(map(any, zip(*padded[first:], strict=True)))
    whole = [row for row in padded[top:] if len(set(row) - {""}) == named and not _are_units(row)]
    if whole:
        return min(whole, key=lambda row: all(map(_PLACEHOLDER.fullmatch, row)))
    upper, lower = padded[first : first + 2]
    if _are_units(lower):
        return upper
    groups = list(accumulate(upper, lambda last, name: name or last, initial=""))[1:]
    return [
        f"{group} {name}".strip() if name and groups.count(group) > 1 else own or name
        for own, group, name in zip(upper, groups, lower, strict=True)
    ]


def _is_group_row(row: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a row with few cells tells apart, or supplies, some of the `names` below it."""
    is_remark = row[0].startswith("#") or any(cell.endswith(":") for cell in row)
    return bool(_filled(row) > 1 or not row[0]) and not is_remark and _filled(names) > 1
