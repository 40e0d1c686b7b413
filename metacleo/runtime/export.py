"""A predictor as one ONNX file that needs ONNX Runtime alone: its parsers join the graph."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import onnx

from metacleo.columns.categories import Vocabulary, ascii_lower
from metacleo.columns.list_parsers import VectorParser
from metacleo.columns.parsers import CategoryParser, DateParser, NumberParser
from metacleo.columns.table import MISSING
from metacleo.errors import MetaCLEOError
from metacleo.graph.builder import EXAMPLE_ROWS
from metacleo.graph.operations import Array, Operations
from metacleo.graph.tracer import Tracer
from metacleo.runtime.conformal import USUAL_COVERAGE
from metacleo.runtime.model_files import to_json
from metacleo.runtime.predictor import Predictor
from metacleo.sources.values.cells import GAPS, cells_of
from metacleo.sources.values.dates import DAY

_OURS = "metacleo/"  # before every name that is not a user's column or an output
_OUTPUTS = {
    "classification": ("prediction", "probabilities"),
    "regression": ("prediction", "lower", "upper"),
}
_DATE = (
    r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])([T ]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?)?"
)
_TEXTS = np.full((EXAMPLE_ROWS, 1), "", object)


def standalone_graph(predictor: Predictor) -> bytes:
    _check_exportable(predictor)
    model = onnx.compose.add_prefix(onnx.load_from_string(predictor.graph.main.content), _OURS)
    before, after, graph = _parsing(predictor), _labelling(predictor), model.graph
    nodes = [*before.node, *graph.node, *after.node]
    constants = [*before.initializer, *graph.initializer, *after.initializer]
    graph.CopyFrom(onnx.helper.make_graph(nodes, "metacleo", before.input, after.output, constants))
    classes = to_json(predictor.classes.tolist()).decode()
    parsers = predictor.parser.parsers.items()
    units = {name: p.units.name for name, p in parsers if isinstance(p, NumberParser) and p.units}
    onnx.helper.set_model_props(model, {"classes": classes, "units": to_json(units).decode()})
    return model.SerializeToString()


def _check_exportable(predictor: Predictor) -> None:
    if texts := predictor.parser.text_columns:
        raise MetaCLEOError(
            f"The model cannot be exported, since ONNX cannot cut the text of "
            f"{' and '.join(map(repr, texts))} into tokens. Fit it with --drop for each such "
            "column, or serve it with MLflow."
        )
    for _, part in predictor.graph.pickled:
        raise MetaCLEOError(
            f"The model cannot be exported: its {part.kind} {part.name!r} has no graph."
        )
    for name, parser in predictor.parser.parsers.items():
        if parser.kind == "tags" or (isinstance(parser, VectorParser) and not parser.length):
            raise MetaCLEOError(
                f"The model cannot be exported, since {name!r} holds lists of any length. Fit it "
                "with --drop for that column, or serve it with MLflow."
            )
        if isinstance(parser, CategoryParser) and parser.ranks and parser.ranks.hashed:
            raise MetaCLEOError(
                f"The model cannot be exported, since it knows the rarest levels of {name!r} only "
                "by their hashes. Fit it with --stored-rows, or give that column as numbers."
            )
        if name in _OUTPUTS[predictor.task] or name.startswith(_OURS):
            raise MetaCLEOError(
                f"The model cannot be exported, since the file needs the name {name!r} for itself. "
                "Rename that column and fit again."
            )


def _parsing(predictor: Predictor) -> onnx.GraphProto:
    xp: Operations = Tracer(f"{_OURS}columns/")
    numbers, codes = [], []
    for name, parser in predictor.parser.parsers.items():
        if isinstance(parser, CategoryParser):
            column = xp.input(name, _TEXTS)
            codes.append(_codes(xp, column, parser.vocabulary))
            if parser.ranks:
                places = _codes(xp, column, parser.ranks.named).astype(np.float64)
                numbers.append(xp.where(places < 0, np.nan, places))
        elif isinstance(parser, DateParser):
            column = xp.input(name, _TEXTS)
            numbers.append(_date_parts(xp, column, name)[:, np.array(parser.parts)])
        else:
            column = xp.input(name, np.zeros((EXAMPLE_ROWS, parser.width)))
            numbers.append(xp.where(xp.abs(column) == np.inf, np.nan, column))
    none = xp.zeros_per_row(column, 0)
    outputs = {
        "numbers": xp.hstack(numbers or [none]),
        "codes": xp.hstack(codes or [none]).astype(np.int32),
        "copied": (xp.zeros_per_row(column, 1)[:, 0] - 1).astype(np.int64),
    }
    return xp.graph({_OURS + name: value for name, value in outputs.items()})[0].graph


def _labelling(predictor: Predictor) -> onnx.GraphProto:
    xp: Operations = Tracer(f"{_OURS}labels/")
    classes, conformal = predictor.classes, predictor.conformal
    predicted = xp.input(f"{_OURS}predicted", np.zeros(EXAMPLE_ROWS, float if conformal else int))
    if conformal:
        reaches = xp.input(f"{_OURS}reaches", np.zeros((EXAMPLE_ROWS, 2)))
        ends = conformal.intervals(predicted, reaches, USUAL_COVERAGE, xp)
        outputs = [predicted, ends[:, 0], ends[:, 1]]
    else:
        if classes.dtype.kind not in "biuf":
            classes = np.array([str(name) for name in classes], object)
        probabilities = xp.input(f"{_OURS}probabilities", np.zeros((EXAMPLE_ROWS, len(classes))))
        outputs = [xp.lookup(classes, predicted), probabilities]
    return xp.graph(dict(zip(_OUTPUTS[predictor.task], outputs, strict=True)))[0].graph


def _codes(xp: Operations, column: Array, vocabulary: Vocabulary) -> Array:
    """ONNX cannot make our keys, so each likely spelling is listed with the parser's own answer."""
    likely = {*vocabulary.spellings, *GAPS, "true", "false"}
    for key in vocabulary.codes:
        if key.startswith("\0"):
            moment = datetime.fromtimestamp(float(key[1:]), UTC).replace(tzinfo=None)
            likely |= {moment.isoformat(), str(moment), str(moment).removesuffix(" 00:00:00")}
        else:
            likely |= {key, key.upper(), key.title(), key.capitalize()}
            likely |= {f"{key}.0"} if key.lstrip("-").isdigit() else set()
    texts = sorted(likely)
    answers = replace(vocabulary, exact={}).encode(cells_of("", np.array(texts, object))).tolist()
    trimmed = _trimmed(xp, column[:, 0])
    lower = xp.node(
        "StringNormalizer",
        [trimmed],
        _TEXTS[:, 0],
        case_change_action="LOWER",
        is_case_sensitive=1,
        locale="C",
    )
    lowered = dict(zip(map(ascii_lower, texts), answers, strict=True))
    codes = _looked_up(xp, lower, lowered, vocabulary.rare)
    if not vocabulary.exact:
        return codes
    exact = _looked_up(xp, trimmed, vocabulary.exact, MISSING)
    return xp.where(exact < 0, codes, exact)


def _looked_up(xp: Operations, texts: Array, codes: dict[str, int], default: int) -> Array:
    return xp.node(
        "LabelEncoder",
        [texts],
        np.zeros(EXAMPLE_ROWS, np.int64),
        keys_strings=list(codes),
        values_int64s=list(codes.values()),
        default_int64=default,
    )[:, None]


def _trimmed(xp: Operations, texts: Array) -> Array:
    """Splitting at spaces no times trims them. A blank gives no part, so a dot stands in for it."""
    is_blank = _matches(xp, texts, " *")
    filled = xp.node("Where", [is_blank, _text("."), texts], texts.example)
    trimmed = xp.node("StringSplit", [filled], _TEXTS, maxsplit=0)[:, 0]
    return xp.node("Where", [is_blank, _text(""), trimmed], texts.example)


def _date_parts(xp: Operations, column: Array, name: str) -> Array:
    """As `columns.parsers.date_parts`, of dates in ISO 8601 without a zone."""
    texts = column[:, 0]
    is_date, is_gap = _matches(xp, texts, _DATE), _matches(xp, texts, " *")
    texts = xp.node("Where", [is_date, texts, _text("1970-01-01")], texts.example)
    # Whatever is appended stands in for a missing time, or missing seconds.
    first, second = _split(xp, _joined(xp, texts, _text(" 00:00")), " ", 2)
    day, clock = _split(xp, _joined(xp, _joined(xp, first, _text("T")), second), "T", 2)
    fields = [*_split(xp, day, "-", 3), *_split(xp, _joined(xp, clock, _text(":00")), ":", 3)]
    year, month, day, hour, minute, second = (field.astype(np.float64) for field in fields)

    days = _days_before(xp, year, month) + day - 1
    is_wrong = ~(is_gap | is_date) | (days >= _days_before(xp, year, month + 1))
    # A graph cannot raise, but it can look past the end of a table, and the error names the node.
    label = f"{name} must be a date such as 2024-01-31 or 2024-01-31T09:30:00"
    zero = xp.node("Gather", [np.zeros(1), is_wrong.astype(np.int64)], days.example, label)
    seconds = xp.rint((days * DAY + hour * 3600 + minute * 60 + second + zero) * 1000) / 1000
    weekday = days + 3 - 7 * xp.floor((days + 3) / 7)
    parts = xp.column_stack([seconds / DAY, month, day, weekday, (seconds - days * DAY) / 3600])
    return xp.where(is_gap[:, None], np.nan, parts)


def _days_before(xp: Operations, year: Array, month: Array) -> Array:
    """From 1970 to the first of a month. Years start in March, so that leap days come last."""
    year, month = xp.where(month < 3, year - 1, year), xp.where(month < 3, month + 9, month - 3)
    leap_days = xp.floor(year / 4) - xp.floor(year / 100) + xp.floor(year / 400)
    return 365 * year + leap_days + xp.floor((153 * month + 2) / 5) - 719_468


def _text(text: str) -> np.ndarray:
    return np.array([text], object)


def _matches(xp: Operations, texts: Array, pattern: str) -> Array:
    return xp.node("RegexFullMatch", [texts], np.zeros(EXAMPLE_ROWS, bool), pattern=pattern)


def _joined(xp: Operations, texts: Array, more: Array) -> Array:
    return xp.node("StringConcat", [texts, more], texts.example)


def _split(xp: Operations, texts: Array, mark: str, count: int) -> list[Array]:
    parts = xp.node("StringSplit", [texts], _TEXTS.repeat(count, axis=1), delimiter=mark)
    return [parts[:, place] for place in range(count)]
