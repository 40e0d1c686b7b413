"""The kind, parser and features of every column of a table."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from metacleo.autologging import without_autologging
from metacleo.columns.detection.fit_encoders import FittedColumn, fit_column
from metacleo.columns.detection.fit_units import unit_counts
from metacleo.columns.detection.identifiers import numbers_identify
from metacleo.columns.five_rows import MIN_ROWS
from metacleo.columns.kinds import Finding, are_serials, find_kind, given_kinds
from metacleo.columns.parsed_table import ParsedTable
from metacleo.columns.parsers import NumberParser
from metacleo.columns.schema import Schema
from metacleo.columns.table_parser import TableParser, joined, plain_columns
from metacleo.errors import Notice, notice
from metacleo.sources.frames import EXACT_FLOATS, NUMERIC, dtype_kinds, number_block
from metacleo.sources.values.ambiguous_values import FEW_VALUES, STYLES, common_style
from metacleo.sources.values.calendars import RECENT_SERIALS, SERIALS

LEFT_OUT = {
    "identifier": "names each row and says nothing about new ones",
    "constant": "has the same value in every row",
}


@without_autologging()
def parse_table(
    frame: pd.DataFrame,
    column_kinds: Mapping[str, str] | None = None,
    styles: Mapping[str, str] = {},
    min_rows: int = MIN_ROWS,
) -> ParsedTable:
    """`frame` is from `as_frame`. `styles` says how its file wrote a "number" and a "date"."""
    names = frame.columns.tolist()
    given = given_kinds(column_kinds, names)
    numeric = [place for place, kind in enumerate(dtype_kinds(frame)) if kind in NUMERIC]
    places = [p for p in numeric if given.get(names[p], ("number",))[0] == "number"]
    plain, block = [names[place] for place in places], number_block(frame, places)
    kinds = _numeric_kinds(plain, block)
    for name, is_amount in zip(plain, _are_amounts(frame, plain, block), strict=True):
        if not is_amount and name not in given:
            del kinds[name]
    findings = {
        name: find_kind(frame[name], given.get(name), bool(numeric))
        for name in names
        if name not in kinds
    }
    kinds |= {name: finding.kind for name, finding in findings.items()}
    kinds = {name: given[name][0] if name in given else kinds[name] for name in names}
    if set(kinds.values()) == {"constant"}:  # a model needs a column, if only to learn the shares
        kinds[names[0]] = "category"
        findings[names[0]] = find_kind(frame[names[0]], ("category", None), True)
    style = {kind: styles.get(kind) or _shown_style(findings.values(), kind) for kind in STYLES}
    fitted = _fitted_numbers(plain, block, style["number"], given) | {
        name: fit_column(finding, style.get(finding.kind), min_rows)
        for name, finding in findings.items()
        if finding.kind not in LEFT_OUT
    }
    used = {name: fitted[name] for name in names if kinds[name] not in LEFT_OUT}
    schema = Schema(
        TableParser(kinds, {name: column.parser for name, column in used.items()}),
        {name: column.topics for name, column in used.items() if column.topics},
    )
    table = schema.features(joined([column.parsed for column in used.values()], len(frame)))
    notices = _left_out(kinds, given) + [told for one in used.values() for told in one.notices]
    notices += [told for name in findings if name not in given for told in _mixed(findings[name])]
    notices += _possible_serials(plain, block, kinds, given)
    return ParsedTable(frame, schema, table, notices, findings, styles)


def _are_amounts(frame: pd.DataFrame, names: list[str], block: np.ndarray) -> list[bool]:
    """Whether each of these numeric columns is neither a spreadsheet's dates nor long codes."""
    largest = np.fmax(np.fmax.reduce(block), -np.fmin.reduce(block)).tolist()
    return [
        not (size >= SERIALS.start and are_serials(name, values))
        and not (size >= EXACT_FLOATS and frame[name].dtype.kind != "f")
        for name, size, values in zip(names, largest, block.T, strict=True)
    ]


def _numeric_kinds(names: list[str], block: np.ndarray) -> dict[str, str]:
    constant = (block.min(axis=0) == block.max(axis=0)) | ~np.isfinite(block).any(axis=0)
    return {
        name: "constant" if same else "identifier" if numbers_identify(name, values) else "number"
        for name, same, values in zip(names, constant.tolist(), block.T, strict=True)
    }


def _fitted_numbers(
    names: list[str],
    block: np.ndarray,
    style: str | None,
    given: Mapping[str, tuple[str, str | None]],
) -> dict[str, FittedColumn]:
    """Failing any other sign, a later "1.234" is a fraction in a column that had fractions."""
    fractional = (np.floor(block) < block).any(axis=0).tolist()
    fitted = {}
    for (name, parsed), some in zip(plain_columns(names, block).items(), fractional, strict=True):
        own = given.get(name, ("", None))[1] or style or ("point" if some else None)
        fitted[name] = FittedColumn(NumberParser(own), parsed)
    return fitted


def _shown_style(findings: Collection[Finding], kind: str) -> str | None:
    return common_style(f.readings.shown_style for f in findings if f.readings and f.kind == kind)


def _mixed(finding: Finding) -> list[Notice]:
    """Of a column of amounts that no one unit can measure."""
    cells = finding.cells
    if finding.readings or len(cells.texts) <= FEW_VALUES:
        return []
    counts = unit_counts(cells)
    common = [" and ".join(units) for units, rows in counts.most_common(5) if rows >= MIN_ROWS]
    if len(common) < 2 or len(counts) > 10 or counts.total() < 0.8 * len(cells.rows):
        return []
    if len(common[0]) == 1:  # 12A and 12B are codes
        return []
    message = (
        f"Column {cells.name!r} is not read as numbers, since it mixes units that cannot be "
        f"converted: {', '.join(map(repr, common))}. Write it in one unit, or as several columns."
    )
    return [notice("units", message, cells.name)]


def _possible_serials(
    names: list[str], block: np.ndarray, kinds: Mapping[str, str], given: Collection[str]
) -> list[Notice]:
    """Of numbers that all lie among a spreadsheet's recent days, under a name that says nothing."""
    low, high = np.fmin.reduce(block), np.fmax.reduce(block)
    within = np.flatnonzero((low >= RECENT_SERIALS.start) & (high < RECENT_SERIALS.stop))
    message = (
        "Column {!r} is read as numbers. If they are a spreadsheet's dates, 45292 for 2024-01-01, "
        "set its kind to date in column_kinds."
    )
    return [
        notice("dates", message.format(name), name)
        for name in (names[place] for place in within)
        if kinds[name] == "number" and name not in given and not name.isdigit()
    ]


def _left_out(kinds: Mapping[str, str], given: Collection[str]) -> list[Notice]:
    notices = []
    for kind, reason in LEFT_OUT.items():
        names = [name for name in kinds if kinds[name] == kind and name not in given]
        way_back = " To use it, set its kind in column_kinds." if kind == "identifier" else ""
        if len(names) > 5:
            listed = ", ".join(map(repr, names[:5]))
            message = f"{len(names):,} columns are left out, as each {reason}: {listed} and more."
            notices.append(notice(kind, message))
        else:
            notices += [
                notice(kind, f"Column {name!r} is left out: it {reason}.{way_back}", name)
                for name in names
            ]
    return notices
