"""Finding a column that names who or what each row is about."""

import re
from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd

from metacleo.checks.agreement import beyond_chance, count_neighbors, feature_values, likeliest
from metacleo.checks.recognition import is_worth_recognising
from metacleo.checks.recurrence import PERSON, PLACE, Entity, by_dates, by_sizes
from metacleo.checks.time_columns import TimeColumn
from metacleo.columns.identifiers import name_words, named_like_code, named_like_id
from metacleo.columns.parsed_table import ParsedTable
from metacleo.columns.table import Table
from metacleo.targets.strata import strata_of

_SAMPLE_CELLS = 2_000_000
_MOST_CANDIDATES = 20
_MOST_MEASURED = 3
_POSTCODE = re.compile(r"\b(zip|post(al)? ?code|zipcode)\b")


def find_entities(
    parsed: ParsedTable,
    kinds: Mapping[str, str],
    y: np.ndarray,
    rows: np.ndarray,
    exempt: Collection[str],
    date: TimeColumn | None,
    left_out: Collection[str],
) -> list[Entity]:
    """The id-like columns that recur, then at most one that does not and is worth recognising."""
    evidence = np.sqrt(2 * np.log(1000 * len(kinds)))  # standard errors that chance hardly reaches
    recurring, new = [], []
    labels, y = y, strata_of(y, 2)  # amounts are counted as high or low
    for name, values in _candidates(parsed, kinds, y, rows, exempt):
        is_filled = ~np.isnan(values)
        filled, codes = rows[is_filled], pd.factorize(values[is_filled], sort=True)[0]
        sizes = np.bincount(codes)
        repeats = len(codes) - len(sizes)
        if (
            repeats < max(evidence**2, len(rows) / 20)
            or len(sizes) < 8
            or sizes.max() > len(rows) / 4
        ):
            continue
        constancy = _constancy(codes, y[filled])
        if constancy * np.sqrt(repeats) < evidence:
            continue
        is_named = _named_like_entity(name, len(sizes))
        if is_named and kinds[name] == "number" and not _is_surely_an_id(name):
            is_named = _unordered(codes, y[filled], constancy)  # an area may be square metres
        if not is_named and not _looks_like_ids(
            kinds[name], values[is_filled], y[filled], len(rows), constancy
        ):
            continue
        entity = by_dates(name, codes, date, filled)
        entity = entity or by_sizes(name, codes, parsed.table, filled, constancy)
        if not entity.recurs:
            new.append((is_named, kinds[name] != "number", constancy, name, filled, codes))
        elif is_named or (constancy > 0.7 and kinds[name] != "number"):
            recurring.append(entity)
    new.sort(key=lambda one: one[:4], reverse=True)
    for *_, constancy, name, filled, codes in new[:_MOST_MEASURED]:
        # Even where the other columns would do, a model leans on an id that tells the label.
        if constancy > 0.85 or is_worth_recognising(
            parsed.table.without([name, *left_out]), labels, filled, codes
        ):
            return [*recurring, Entity(name, 1.0)]
    return recurring


def _candidates(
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
        left_out = kind == "identifier" or (kind == "dropped" and _named_like_entity(name, 100))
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
        scores[place] += _named_like_entity(names[eligible[place]], 100)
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


def _named_like_entity(name: str, values: int) -> bool:
    # An id with a dozen values, such as region_id, is an ordinary category.
    words = name_words(name)
    return bool(
        PERSON.fullmatch(words)
        or (values >= 20 and (named_like_code(name) or PLACE.fullmatch(words)))
    )


def _is_surely_an_id(name: str) -> bool:
    words = name_words(name)
    return bool(named_like_id(name) or PERSON.fullmatch(words) or _POSTCODE.search(words))


def _looks_like_ids(
    kind: str, values: np.ndarray, y: np.ndarray, rows: int, constancy: float
) -> bool:
    """Many values, most of them repeated; numbers must be no amounts."""
    codes, distinct = pd.factorize(values, sort=True)
    sizes, classes = np.bincount(codes), int(np.count_nonzero(np.bincount(y)))
    are_many = len(sizes) >= max(20, np.sqrt(rows) / 2, min(3 * classes, rows / 10))
    if not (are_many and sizes[sizes > 1].sum() >= 0.6 * rows and sizes.max() <= rows / 5):
        return False
    if len(distinct) < 50 and constancy < 0.7:  # a few dozen values are mostly a category
        return False
    if kind != "number":
        return True
    # Ids fill their range evenly, where amounts thin out.
    uneven = np.abs((distinct - distinct[0]) / np.ptp(distinct) - np.linspace(0, 1, len(distinct)))
    is_even = uneven.max() < 0.05 + 1 / np.sqrt(len(distinct))
    is_plausible = is_even or constancy > 0.8
    return bool(is_plausible) and len(codes) >= 0.95 * rows and _unordered(codes, y, constancy)


def _unordered(codes: np.ndarray, y: np.ndarray, constancy: float) -> bool:
    """Whether the next number up says little of the label, as with ids and unlike amounts."""
    labels = np.empty(codes.max() + 1, y.dtype)
    labels[codes] = y
    if len(labels) - np.bincount(labels).max() < 8:  # too few numbers to show an order
        return False
    return bool(beyond_chance((labels[1:] == labels[:-1]).mean(), labels) < constancy / 2)


def _repeats(values: pd.Series) -> bool:
    return bool(values.dropna().astype(str).duplicated().sum() >= len(values) / 20)
