"""Whether a column shows that two spellings are one value.

`Male` and `male` mostly are, and `AA` and `Aa` or `1.1` and `1.10` are not. It takes a sign in the
table to merge them: one is a rare slip beside the other, or most of its values come in two forms.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Self

from metacleo.columns.categories import TRUTHS, category_key, exact_key, unpadded
from metacleo.columns.five_rows import MIN_ROWS
from metacleo.errors import Notice, notice, with_cell
from metacleo.sources.values.cells import Cells, tidy

_SLIPS_OF_WORDS, _SLIPS_OF_CODES = 1 / 4, 1 / 10  # of the rows of the commonest spelling
_MOST_NAMED = 20


@dataclass(frozen=True)
class Spellings:
    keys: list[str]  # of each of the cells' texts; equal for one value, and empty for a gap
    merged: list[Counter[str]]  # the rows of each spelling, for the values that have several

    @classmethod
    def of(cls, cells: Cells, as_written: bool = False) -> Self:
        keys = [category_key(text) for text in cells.texts]
        likenesses = [unpadded(key) for key in keys]
        if len(set(filled := list(filter(None, likenesses)))) == len(filled):
            return cls(keys, [])
        forms = cells.texts if as_written else [tidy(text) for text in cells.texts]
        groups = _grouped(likenesses, forms, cells)
        one = set() if as_written else _one_value(groups)
        apart = {like for like, group in groups.items() if len(group) > 1} - one
        triples = zip(forms, keys, likenesses, strict=True)
        keys = [exact_key(form) if like in apart else key for form, key, like in triples]
        written = _grouped(keys, cells.texts, cells)
        return cls(keys, [written[key] for key in sorted(written) if len(written[key]) > 1])

    def notices(self, what: str, column: str | None, way_out: str) -> list[Notice]:
        """Rare spellings are quoted apart, since that part of a notice is not stored."""
        if not self.merged:
            return []
        common: list[str] = []
        rare: list[str] = []
        for group in sorted(self.merged, key=Counter.total, reverse=True):
            first, *others = sorted(group, key=lambda text: (-group[text], text))
            for other in others:
                named = common if group[other] >= MIN_ROWS else rare
                named.append(f"{other[:80]!r} as {first[:80]!r}")
        listed = f": {_listed(common)}" if common else ""
        message = f"Other spellings of {what} are read as the commonest one{listed}. {way_out}"
        told = notice("spelling", message, column)
        return [with_cell(told, _listed(rare)) if rare else told]


def _grouped(keys: list[str], forms: list[str], cells: Cells) -> dict[str, Counter[str]]:
    """The rows of each form, by key."""
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for key, form, count in zip(keys, forms, cells.counts.tolist(), strict=True):
        if key:
            groups[key][form] += count
    return groups


def _listed(merges: list[str]) -> str:
    more = len(merges) - _MOST_NAMED
    return ", ".join(merges[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)


def _one_value(groups: dict[str, Counter[str]]) -> set[str]:
    """The keys of the groups whose several spellings mean the same."""
    if len(groups) == 1:  # the spelling is all that the column has to tell
        return set()
    several = {
        key: group
        for key, group in groups.items()
        if len(group) > 1 and len(set(map(category_key, group))) == 1  # 042 is never 0042
    }
    if {TRUTHS.get(key) for key in groups if key != "na"} == {"0", "1"}:
        return set(several)
    words = {key for key, group in several.items() if _differ_in_style(key, list(group))}
    frequent = {key for key, group in groups.items() if group.total() >= 2 * MIN_ROWS} | words
    is_systematic = len(words) >= max(2, len(frequent) / 2)

    def are_slips(key: str) -> bool:
        *_, second, first = sorted(several[key].values())
        if key in words:
            return is_systematic or second <= _SLIPS_OF_WORDS * first
        return second < MIN_ROWS and second <= _SLIPS_OF_CODES * first

    one = set(filter(are_slips, several))
    # Where case tells some codes apart, a rare code is a code too.
    return one if set(several) - words <= one else one & words


def _differ_in_style(key: str, spellings: list[str]) -> bool:
    """Whether they are one word, number or date as different programs and people write it."""
    if key.startswith("\0") or (key in ("0", "1") and any(map(str.isalpha, spellings))):
        return True
    if len({re.sub(r"\.0+$", "", text) for text in spellings}) == 1:
        return True
    letters = {letter for letter in key if letter.isalpha()}
    usual = {key.lower(), key.upper()}
    if len(letters) > 2 or key in TRUTHS:
        usual |= {key.title(), key.capitalize()}
    unusual = [text for text in spellings if text not in usual]
    return len(letters) > 1 and len(unusual) <= (len(letters) > 3)  # such as McCoy
