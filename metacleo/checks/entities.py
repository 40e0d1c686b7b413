"""Finding a column that names who or what each row is about."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from metacleo.checks.agreement import beyond_chance, count_neighbors, feature_values, likeliest
from metacleo.checks.probe import errors_are_shared
from metacleo.checks.recurrence import Entity, by_dates, by_sizes
from metacleo.checks.time.time_columns import TimeColumn
from metacleo.columns.detection.identifiers import (
    named_like_code,
    named_like_id,
    named_like_person,
    named_like_place,
    named_like_postcode,
)
from metacleo.columns.parsed_table import ParsedTable
from metacleo.columns.table import Table
from metacleo.targets.strata import strata_of

_SAMPLE_CELLS = 2_000_000
_MOST_CANDIDATES = 20
_MOST_MEASURED = 3
_MANY_VALUES = 20


class _Candidate(NamedTuple):
    """A column whose values repeat, and tend to repeat with the same label."""

    name: str
    is_named: bool  # like an entity
    is_text: bool
    constancy: float
    rows: np.ndarray  # in which it is filled
    codes: np.ndarray  # of those rows


def find_entities(
    parsed: ParsedTable,
    kinds: Mapping[str, str],
    y: np.ndarray,
    rows: np.ndarray,
    exempt: Collection[str],
    date: TimeColumn | None,
    left_out: Collection[str],
) -> list[Entity]:
    """The id-like columns whose values will recur, then at most one to group the rows by."""
    recurring, new = [], []
    halves = strata_of(y, 2)  # amounts are counted as high or low
    for name, values in _columns_to_count(parsed, kinds, halves, rows, exempt):
        if not (found := _candidate(name, kinds, values, halves, rows)):
            continue
        entity = by_dates(name, found.codes, date, found.rows)
        entity = entity or by_sizes(name, found.codes, parsed.table, found.rows, found.constancy)
        if not entity.recurs:
            new.append(found)
        elif found.is_named or (found.constancy > 0.7 and found.is_text):
            recurring.append(entity)
    new.sort(key=lambda one: (one.is_named, one.is_text, one.constancy, one.name), reverse=True)
    for found in new[:_MOST_MEASURED]:
        # Even where the other columns would do, a model relies on an id that gives the label.
        if found.constancy > 0.85 or errors_are_shared(
            parsed.table, y, found.rows, found.codes, {found.name, *left_out}
        ):
            return [*recurring, Entity(found.name, 1.0)]
    return recurring


def _candidate(
    name: str, kinds: Mapping[str, str], values: np.ndarray, y: np.ndarray, rows: np.ndarray
) -> _Candidate | None:
    """`values` are those of `rows`."""
    needed = np.sqrt(2 * np.log(1000 * len(kinds)))  # standard errors that chance hardly reaches
    is_filled, is_text = ~np.isnan(values), kinds[name] != "number"
    filled, codes = rows[is_filled], pd.factorize(values[is_filled], sort=True)[0]
    sizes, y = np.bincount(codes), y[filled]
    repeats = len(codes) - len(sizes)
    if repeats < max(needed**2, len(rows) / 20) or len(sizes) < 8 or sizes.max() > len(rows) / 4:
        return None
    if (constancy := _constancy(codes, y)) * np.sqrt(repeats) < needed:
        return None
    is_named = _named_like_entity(name, len(sizes))
    if is_named and not is_text and not _is_surely_an_id(name):
        is_named = _unordered(codes, y, constancy)  # a number called "area" may be a size
    if is_named or _looks_like_ids(kinds[name], values[is_filled], y, len(rows), constancy):
        return _Candidate(name, is_named, is_text, constancy, filled, codes)
    return None


def _columns_to_count(
    parsed: ParsedTable,
    kinds: Mapping[str, str],
    y: np.ndarray,
    rows: np.ndarray,
    exempt: Collection[str],
) -> Iterator[tuple[str, np.ndarray]]:
    table, names = parsed.table, parsed.table.feature_sources
    for feature in _promising(table, kinds, y, rows):
        is_ordered = kinds[names[feature]] == "category" and names[feature] in table.number_sources
        if names[feature] not in exempt and not is_ordered:
            yield names[feature], feature_values(table, feature, rows)
    for name, kind in kinds.items():  # a column that is no feature can still tell entities apart
        left_out = kind == "identifier" or (kind == "dropped" and _named_like_entity(name))
        if left_out and name not in exempt and _repeats(parsed.frame[name]):
            yield name, parsed.entity_codes(name)[rows].astype(float)


def _promising(
    table: Table, kinds: Mapping[str, str], y: np.ndarray, rows: np.ndarray
) -> list[int]:
    """The categories and whole numbers that are worth a full count, going by a sample."""
    some = rows[: np.clip(_SAMPLE_CELLS // table.width, 500, 10_000)]
    sample = table.take(some)
    whole = ~(np.abs(sample.numbers - np.rint(sample.numbers)) > 0).any(axis=0)
    whole &= np.array([kinds[name] == "number" for name in table.number_sources], bool)
    eligible = np.flatnonzero(np.r_[whole, np.array(table.levels) >= 8])
    if not len(eligible):
        return []
    many = np.flatnonzero(np.array(table.levels) >= 8)
    pairs = count_neighbors(
        Table(sample.numbers[:, whole], sample.codes[:, many], (), (), ()), y[some]
    )
    # Small entities seldom meet in a sample of a large table, so few ties count in favour.
    agreement = beyond_chance((pairs.tied_and_agreeing + 1) / (pairs.tied + 1), y[some])
    plausible = (len(some) - pairs.tied >= 8) & (pairs.tied >= 10 * (len(some) == len(rows)))
    names, scores = table.feature_sources, np.where(plausible & (agreement >= 0.03), agreement, 0)
    for place in np.flatnonzero(scores):
        scores[place] += _named_like_entity(names[eligible[place]])
    return eligible[likeliest(scores, 0.03, _MOST_CANDIDATES)].tolist()


def _constancy(codes: np.ndarray, y: np.ndarray) -> float:
    """How often, beyond chance, a row has the label of another row with its code."""
    others = np.bincount(codes)[codes] - 1
    cells = pd.factorize(codes * (y.max() + 1) + y)[0]
    alike = np.bincount(cells)[cells] - 1
    repeated = others > 0
    y = y[repeated]
    if len(y) - np.bincount(y).max() < 6:  # nearly all of one class, which proves nothing
        return 0.0
    return float(beyond_chance((alike[repeated] / others[repeated]).mean(), y))


def _named_like_entity(name: str, values: int = _MANY_VALUES) -> bool:
    # An id with a dozen values, such as region_id, is an ordinary category.
    is_code = named_like_code(name) or named_like_place(name)
    return named_like_person(name) or (is_code and values >= _MANY_VALUES)


def _is_surely_an_id(name: str) -> bool:
    return named_like_id(name) or named_like_person(name) or named_like_postcode(name)


def _looks_like_ids(
    kind: str, values: np.ndarray, y: np.ndarray, rows: int, constancy: float
) -> bool:
    """Many values, most of them repeated. Numbers must also not look like measurements."""
    codes, distinct = pd.factorize(values, sort=True)
    sizes, classes = np.bincount(codes), int(np.count_nonzero(np.bincount(y)))
    are_many = len(sizes) >= max(20, np.sqrt(rows) / 2, min(3 * classes, rows / 10))
    if not (are_many and sizes[sizes > 1].sum() >= 0.6 * rows and sizes.max() <= rows / 5):
        return False
    if len(distinct) < 50 and constancy < 0.7:  # a few dozen values are mostly a category
        return False
    if kind != "number":
        return True
    # Ids fill their range evenly, whereas measurements have tails.
    uneven = np.abs((distinct - distinct[0]) / np.ptp(distinct) - np.linspace(0, 1, len(distinct)))
    is_even = uneven.max() < 0.05 + 1 / np.sqrt(len(distinct))
    is_plausible = is_even or constancy > 0.8
    return bool(is_plausible) and len(codes) >= 0.95 * rows and _unordered(codes, y, constancy)


def _unordered(codes: np.ndarray, y: np.ndarray, constancy: float) -> bool:
    """Whether adjacent numbers have unrelated labels, as ids have and measurements have not."""
    labels = np.empty(codes.max() + 1, y.dtype)
    labels[codes] = y
    if len(labels) - np.bincount(labels).max() < 8:  # too few numbers to show an order
        return False
    return bool(beyond_chance((labels[1:] == labels[:-1]).mean(), labels) < constancy / 2)


def _repeats(values: pd.Series) -> bool:
    return bool(values.dropna().astype(str).duplicated().sum() >= len(values) / 20)
