"""Sums and products that tie the label to other columns, as a total does to price and quantity."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from metacleo.checks.leaks.search import Verdict
from metacleo.columns.detection.identifiers import name_words
from metacleo.columns.table import Table
from metacleo.errors import listed

_MOST_COLUMNS = 300
_MOST_TERMS = 4
_FEWEST_ROWS = 25
# The residual of a formula over the label's spread: from rounding, or from a small discount.
_EXACT, _CLOSE = 0.02, 0.12
_RESULT = re.compile(r"\b(total|subtotal|sum|revenue|gross)\b")
_RATIO = re.compile(r"\b(per|avg|average|unit|ratio|rate)\b")


def formula_verdicts(sample: Table, y: np.ndarray) -> Iterator[Verdict]:
    """`sample` has only plain numbers."""
    values = np.column_stack([y, sample.numbers[:, :_MOST_COLUMNS].clip(-1e100, 1e100)])
    with np.errstate(all="ignore"):
        logs = np.log(np.where(values == 0, np.nan, np.abs(values)))
    for word, terms in (("product", logs), ("sum", values)):
        terms = terms[~np.isnan(terms[:, 0])]
        if len(terms) < _FEWEST_ROWS:
            continue
        signs = min(_candidates(terms), key=partial(_unexplained, terms))
        if (left := _unexplained(terms, signs)) < _CLOSE:
            names = [sample.number_sources[place] for place in np.flatnonzero(signs)]
            parts = terms[:, np.r_[True, signs != 0]]
            yield from _verdicts(word, names, signs[signs != 0], parts, left < _EXACT)
            return


def _candidates(terms: np.ndarray) -> Iterator[np.ndarray]:
    """Signs of 1, -1 or 0 whose sum of the other columns may equal the first, the label."""
    yield np.zeros(terms.shape[1] - 1)
    is_usable = np.isfinite(terms).mean(axis=0) > 0.6
    is_usable[is_usable] = np.nanstd(terms[:, is_usable], axis=0) > 0
    if not is_usable[0] or len(places := np.flatnonzero(is_usable[1:])) < 2:
        return
    usable = terms[:, is_usable]
    is_whole = np.isfinite(usable).all(axis=1)
    usable = usable[is_whole] if is_whole.mean() > 0.3 else usable
    products = np.cov(np.nan_to_num(usable - np.nanmean(usable, axis=0)).T)
    towards, between = products[0, 1:], products[1:, 1:]
    for first, second in ((1, 1), (1, -1)):
        own = [np.diag(between) - 2 * sign * towards for sign in (first, second)]
        left = own[0][:, None] + own[1] + 2 * second * between
        np.fill_diagonal(left, np.inf)
        signs = np.zeros(terms.shape[1] - 1)
        signs[places[list(np.unravel_index(left.argmin(), left.shape))]] = first, second
        yield signs
    spreads = np.sqrt(np.diag(between)) + 1e-150
    slopes = np.linalg.lstsq(between / np.outer(spreads, spreads), towards / spreads)[0] / spreads
    signs = np.zeros(terms.shape[1] - 1)
    signs[places] = np.sign(slopes) * (np.abs(np.abs(slopes) - 1) < 0.1)
    yield signs


def _unexplained(terms: np.ndarray, signs: np.ndarray) -> float:
    """The spread of the formula's residuals over that of the label; infinite for no formula."""
    if not 2 <= np.count_nonzero(signs) <= _MOST_TERMS:
        return np.inf
    parts = terms[:, np.r_[True, signs != 0]]
    parts = parts[np.isfinite(parts).all(axis=1)]
    if len(parts) < _FEWEST_ROWS:
        return np.inf
    rest = parts[:, 0] - parts[:, 1:] @ signs[signs != 0]
    spreads = [np.quantile(np.abs(v - np.median(v)), 0.8) for v in (rest, *parts.T)]
    # Every term must matter, or any unrelated column would join a near copy of the label.
    if spreads[0] >= min(spreads[1:]) / 3 and np.abs(rest).max() > 1e-9 * np.abs(parts).max():
        return np.inf
    return float(spreads[0] / max(spreads[1], 1e-300))


def _verdicts(
    word: str, names: list[str], signs: np.ndarray, parts: np.ndarray, is_exact: bool
) -> Iterator[Verdict]:
    """Only a column that was worked out from the label is surely a leak."""
    if (signs > 0).sum() == 1:
        result = int(signs.argmax())
        rest = listed([name for name in names if name != names[result]])
        is_named = bool(_RESULT.search(name_words(names[result])))
        certain = is_named or (is_exact and _is_derived(parts, 1 + result))
        if certain or is_exact:
            yield Verdict(names[result], certain, f"is the {word} of the label and {rest}")
        return
    ratios = [name for name in names if "/" in name or _RATIO.search(name_words(name))]
    for name in names if is_exact else ():
        if word == "sum" or ratios in ([], [name]):
            rest = listed([other for other in names if other != name])
            reason = f"gives the label exactly, as its {word} with {rest}"
            yield Verdict(name, word == "product" and ratios == [name], reason)


def _is_derived(parts: np.ndarray, result: int) -> bool:
    """Whether the other terms correlate more with the result than with the label."""
    related = np.abs(np.corrcoef(parts[np.isfinite(parts).all(axis=1)].T))
    others = np.setdiff1d(np.arange(1, len(related)), result)
    return bool(related[0, others].sum() < related[result, others].sum())
