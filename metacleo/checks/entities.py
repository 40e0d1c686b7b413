"""Finding a column that names who or what each row is about, when that gives the label away."""

import re
from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd

from metacleo.checks.agreement import beyond_chance, count_neighbors, feature_values, likeliest
from metacleo.columns.identifiers import named_like_id
from metacleo.columns.parsed_table import ParsedTable
from metacleo.columns.table import Table
from metacleo.errors import Notice, notice

_SAMPLE_CELLS = 2_000_000
_MOST_CANDIDATES = 20
_ENTITY_NAME = re.compile(
    r"(account|client|customer|device|employee|household|member|participant|patient|person|player"
    r"|session|speaker|student|subject|user)[ _.-]?(id|name|code|key|no|nr|num|number)?",
    re.IGNORECASE,
)


def find_entity(
    parsed: ParsedTable,
    kinds: Mapping[str, str],
    y: np.ndarray,
    rows: np.ndarray,
    exempt: Collection[str],
) -> str | None:
    """The id-like column within whose values the label of `rows` is most nearly constant."""
    evidence = np.sqrt(2 * np.log(1000 * len(kinds)))  # standard errors that chance hardly reaches
    found = []
    for name, values in _candidates(parsed, kinds, y, rows, exempt):
        filled = ~np.isnan(values)
        codes, labels = pd.factorize(values[filled], sort=True)[0], y[rows][filled]
        sizes = np.bincount(codes)
        repeats = len(codes) - len(sizes)
        if repeats < evidence**2 or len(sizes) < 8 or sizes.max() > len(rows) / 4:
            continue
        constancy = _constancy(codes, labels)
        if constancy * np.sqrt(repeats) < evidence:
            continue
        if _named_like_entity(name, len(sizes)):
            least = 0.55 if _ENTITY_NAME.fullmatch(name) else 0.65
            if constancy >= least and repeats >= len(rows) / 20:
                found.append((2, constancy, name))
        elif constancy >= 0.7 and _spread_like_ids(sizes, y[rows]):
            if kinds[name] == "number":
                if (
                    constancy >= 0.8
                    and filled.mean() >= 0.95
                    and _unordered(codes, labels, constancy)
                ):
                    found.append((0, constancy, name))
            elif sizes.mean() <= 25 or _has_digits(parsed.frame[name].iloc[rows[:50]]):
                found.append((1, constancy, name))
    return max(found)[2] if found else None


def entity_notice(name: str) -> Notice:
    message = (
        f"Rows with the same {name!r} nearly always have the same label, so a model could look "
        "good just by recognising them. They are kept together in testing and the column is left "
        "out, so the score is for ones the model has never seen. If it is an ordinary category, "
        "name it in --trust."
    )
    return notice("group", message, name)


def _candidates(
    parsed: ParsedTable,
    kinds: Mapping[str, str],
    y: np.ndarray,
    rows: np.ndarray,
    exempt: Collection[str],
) -> Iterator[tuple[str, np.ndarray]]:
    table, names = parsed.table, parsed.table.feature_sources
    for feature in _promising(table, kinds, y, rows):
        if names[feature] not in exempt:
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
    names, scores = table.feature_sources, np.where(plausible & (agreement >= 0.4), agreement, 0)
    for place in np.flatnonzero(scores):
        scores[place] += _named_like_entity(names[eligible[place]], 100)
    return eligible[likeliest(scores, 0.4, _MOST_CANDIDATES)].tolist()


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
    return bool(_ENTITY_NAME.fullmatch(name)) or (values >= 20 and named_like_id(name))


def _spread_like_ids(sizes: np.ndarray, y: np.ndarray) -> bool:
    rows, classes = len(y), int(np.count_nonzero(np.bincount(y)))
    many = len(sizes) >= max(20, np.sqrt(rows) / 2, min(3 * classes, rows / 10))
    return bool(many and sizes[sizes > 1].sum() >= 0.6 * rows and sizes.max() <= rows / 5)


def _unordered(codes: np.ndarray, y: np.ndarray, constancy: float) -> bool:
    """Whether the next number up says little of the label, as with ids and unlike amounts."""
    labels = np.empty(codes.max() + 1, y.dtype)
    labels[codes] = y
    if len(labels) - np.bincount(labels).max() < 8:  # too few numbers to show an order
        return False
    return bool(beyond_chance((labels[1:] == labels[:-1]).mean(), labels) < constancy / 2)


def _has_digits(values: pd.Series) -> bool:
    return bool(values.astype(str).str.contains(r"\d").mean() > 0.5)


def _repeats(values: pd.Series) -> bool:
    return bool(values.dropna().astype(str).duplicated().sum() >= len(values) / 20)
