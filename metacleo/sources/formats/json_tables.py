"""JSON Lines, and every layout of `DataFrame.to_json`, as named columns of text.

`pandas.read_json` must be told the layout, rounds long ids beside gaps, and reads "007" as 7.
"""

import json
import re
from collections.abc import Collection, Iterable
from itertools import chain
from typing import Any

from metacleo.errors import MetaCLEOError
from metacleo.sources.formats.grid import Grid, text_columns
from metacleo.sources.formats.header import extent, find_header
from metacleo.sources.frames import unique_names
from metacleo.sources.limits import check_shape

_BETWEEN = re.compile(r"(?:\s|(?://|#|```)[^\r\n]*+)*+")  # comments, or a pasted code fence
JSON_START = re.compile(_BETWEEN.pattern.encode() + rb'(?:(?:\[\s*)?\{\s*["}]|\[\s*[\[\]])')
JSON_LINES_START = re.compile(rb"\s*\{.*\}[ \t\r]*\n\s*\{")
_ROW_NUMBER = re.compile(r"(?!(?:19|20)\d\d$)\d+")


def read_json(content: bytes, header_row: int | None) -> Grid:
    documents = _documents(content.decode())
    rows = documents if len(documents) > 1 else _rows(documents[0])
    if rows and _all(rows, list):
        return _from_arrays(rows, header_row)
    return _from_records(rows, [])


def read_later_lines(content: bytes, names: list[str], lines_before: int) -> Grid:
    """Of JSON Lines, from further down a file. It has at least the columns `names`."""
    return _from_records(_documents(content.decode(), lines_before), names)


def _from_records(rows: list[Any], known: list[str]) -> Grid:
    if not _all(rows, dict):
        stray = next(row for row in rows if not isinstance(row, dict))
        raise MetaCLEOError(f"The JSON holds {_text(stray)[:40]!r} where a row should be.")
    records = [_flat(row) for row in rows]
    names = list(dict.fromkeys(chain(known, *records)))
    check_shape(len(records), len(names))
    cells = [[record.get(name, "") for name in names] for record in records]
    return Grid(names, text_columns(cells, len(names)), dots_are_decimal=True)


def _documents(text: str, lines_before: int = 0) -> list[Any]:
    decode, documents, place = json.JSONDecoder().raw_decode, [], 0
    try:
        while (place := _BETWEEN.match(text, place).end()) < len(text):  # type: ignore[union-attr]
            document, place = decode(text, place)
            documents.append(document)
    except (ValueError, RecursionError) as error:
        end = min(getattr(error, "pos", place), len(text.rstrip()))
        line = lines_before + text.count("\n", 0, end) + 1
        raise MetaCLEOError(f"Line {line} is not valid JSON.") from error
    return documents


def _rows(document: Any) -> list[Any]:
    """The rows of a file that holds one JSON value."""
    if isinstance(document, list):
        return document
    data, parts = document.get("data"), list(document.values())
    if isinstance(data, list) and _all([document.get("columns"), *data], list):  # "split"
        names = [" ".join(map(str, n)) if isinstance(n, list) else n for n in document["columns"]]
        if any(len(row) != len(names) for row in data):
            raise MetaCLEOError(f"A row of the JSON does not have its {len(names)} columns.")
        names = unique_names(names)
        rows = [dict(zip(names, row, strict=True)) for row in data]
        return _labelled(document.get("index", []), rows)
    if isinstance(data, list) and _all(data, dict):  # "table", or rows among other facts
        schema = document.get("schema")
        if isinstance(schema, dict) and schema.get("primaryKey") == ["index"]:
            return _labelled([row.pop("index", "") for row in data], data)
        return data
    if len(parts) == 1 and isinstance(parts[0], list) and _all(parts[0], dict):
        return parts[0]
    if parts and _all(parts, list) and len(set(map(len, parts))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    if parts and _all(parts, dict) and _are_keyed_alike(document):
        if _is_by_column(document):
            keys = dict.fromkeys(key for part in parts for key in part)
            document = {key: {name: c.get(key) for name, c in document.items()} for key in keys}
        return _labelled(document, list(document.values()))
    return [document]


def _are_keyed_alike(document: dict[str, dict[str, Any]]) -> bool:
    first, *others = document.values()
    return all(first.keys() & other.keys() for other in others)


def _is_by_column(document: dict[str, dict[str, Any]]) -> bool:
    """Tells "columns" from "index": a column has one type, and rows are numbered, or many."""
    outer = [list(part.values()) for part in document.values()]
    inner = list(zip(*outer, strict=False))
    keys = next(iter(document.values()))

    def likeness_to_columns(groups: Collection[Any], names: Collection[str]) -> tuple[Any, ...]:
        mixed = sum(len(set(map(type, group)) - {type(None)}) > 1 for group in groups)
        numbered = sum(bool(_ROW_NUMBER.fullmatch(name)) for name in names) > len(names) / 2
        return not mixed, not numbered, -len(groups)

    return likeness_to_columns(outer, document) >= likeness_to_columns(inner, keys)


def _labelled(labels: Collection[Any], rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """An index is a column, unless it only numbers the rows."""
    if len(labels) != len(rows) or all(re.fullmatch(r"0|[1-9]\d{0,8}", str(n)) for n in labels):
        return rows
    return [{"index": label} | row for label, row in zip(labels, rows, strict=True)]


def _from_arrays(arrays: list[list[Any]], header_row: int | None) -> Grid:
    rows = [[_text(value) for value in row] for row in arrays[(header_row or 1) - 1 :]]
    if len(set(map(len, rows))) > 1:
        raise MetaCLEOError("The JSON arrays, which should be rows, differ in length.")
    if not any(map(extent, rows)):
        raise MetaCLEOError("The table is empty.")
    is_values = not header_row and not _all(arrays[0], str)
    names, end, notes = find_header(rows, 0 if is_values else header_row)
    return Grid(names, text_columns(rows[end:], len(names)), notes, dots_are_decimal=True)


def _all(values: Iterable[Any], kind: type) -> bool:
    return all(isinstance(value, kind) for value in values)


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = _text(value)
    return flat


def _text(value: Any) -> str:
    if isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False)
    text = "" if value is None else str(value)
    return text if text.isascii() else text.encode(errors="replace").decode()  # half an emoji
