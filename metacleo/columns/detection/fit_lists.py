"""Whether a column's cells are lists, and the parser of its tags or its numbers."""

import re
from collections import Counter

import numpy as np

from metacleo.columns.list_parsers import TagsParser, VectorParser, numbers_in, tags_in
from metacleo.sources.limits import check_shape
from metacleo.sources.values.ambiguous_values import FEW_VALUES, spread
from metacleo.sources.values.cells import ANY_GAP, Cells
from metacleo.sources.values.lists import SEPARATORS, is_list

_MOST_TAGS = 100
_MAY_BE_LIST = re.compile(rf"[{SEPARATORS} \[({{]")
_SPACED_FRACTIONS = re.compile(r"\S*\.\d\S* +[-\d]")


def list_kind(cells: Cells) -> str | None:
    """One of "vector" and "tags", or "text" for more tags than can each have a feature."""
    if not any(map(_MAY_BE_LIST.search, spread(cells.texts, 200))):
        return None
    texts = sorted(set(_filled(cells)))  # so that the order of rows does not matter
    glance = spread(texts, 200)
    separator = _separator(texts)
    are_lists = bool(texts) and all(map(is_list, glance))
    several = sum(separator in text for text in glance)
    if not are_lists and (len(texts) < FEW_VALUES / 2 or several < 0.2 * len(glance)):
        return None
    vectors = [numbers_in(text, separator) for text in glance]
    is_numeric = all(vector is not None for vector in vectors)
    if is_numeric and all(numbers_in(text, separator) is not None for text in texts):
        numbers = np.concatenate([vector for vector in vectors if vector is not None])
        are_ids = (numbers % 1 == 0).all() and 4 * len(np.unique(numbers)) < len(numbers)
        if not are_ids or len({len(vector) for vector in vectors if vector is not None}) == 1:
            return "vector" if len(texts) >= FEW_VALUES / 2 else None
    if separator == " " and not are_lists:
        return None
    sets = [tags_in(text, separator) for text in spread(texts, 5_000)]
    counts = Counter(tag for tags in sets for tag in tags)
    words = sum(len(tag.split()) * count for tag, count in counts.items())
    if not counts or len(counts) > counts.total() / 2 or words > 4 * counts.total():
        return None
    if separator == "," and not are_lists and len({len(tags) for tags in sets}) < 3:
        return None  # Portland, OR
    covered = sum(count for _, count in counts.most_common(_MOST_TAGS))
    return "tags" if covered >= 0.9 * counts.total() else "text"


def fit_tags(cells: Cells, min_rows: int) -> TagsParser:
    separator = _separator(_filled(cells))
    rows: Counter[str] = Counter()
    for text, count in zip(cells.texts, cells.counts.tolist(), strict=True):
        rows.update(dict.fromkeys(tags_in(text, separator), count))
    common = sorted((tag for tag in rows if rows[tag] >= min_rows), key=lambda t: (-rows[t], t))
    return TagsParser(separator, tuple(common[:_MOST_TAGS]))


def fit_vector(cells: Cells) -> VectorParser:
    separator = _separator(_filled(cells))
    vectors = (numbers_in(text, separator) for text in _filled(cells))
    lengths = {len(vector) for vector in vectors if vector is not None} - {0}
    parser = VectorParser(separator, lengths.pop() if len(lengths) == 1 else None)
    check_shape(len(cells.rows), parser.width)
    return parser


def _filled(cells: Cells) -> list[str]:
    return [text for text in cells.texts if len(text) > 20 or text.lower() not in ANY_GAP]


def _separator(texts: list[str]) -> str:
    glance = spread(sorted(set(texts)), 200)
    counts = {mark: sum(mark in text for text in glance) for mark in SEPARATORS}
    counts[" "] = sum(bool(_SPACED_FRACTIONS.match(text[:80])) for text in glance)
    return max(counts, key=counts.__getitem__)
