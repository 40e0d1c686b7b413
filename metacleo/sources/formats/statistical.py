"""The files of statistics programs: Stata, SPSS, SAS and Weka."""

import io
import re
from typing import Any

import pandas as pd

from metacleo.errors import MetaCLEOError
from metacleo.sources.limits import check_shape
from metacleo.sources.source_table import SourceTable

# Each group has the name of pyreadstat's reader.
PROGRAM_START = re.compile(
    rb"(?P<dta><stata_dta>|[h-s][\x01\x02]\x01\0)|(?P<sav>\$FL[23])"
    rb"|(?P<sas7bdat>\0{12}\xc2\xea\x81\x60)|(?P<xport>HEADER RECORD\*{7}LIB)"
)
ARFF_START = re.compile(rb"(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
_ARFF_DATE = re.compile(r"""^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""", re.I | re.M)


def read_program_file(content: bytes, extension: str, encoding: str | None) -> SourceTable:
    import pyreadstat

    read = getattr(pyreadstat, f"read_{extension}")
    try:
        _, about = read(io.BytesIO(content), metadataonly=True, encoding=encoding)
        check_shape(about.number_rows or 0, about.number_columns)
        frame, about = read(io.BytesIO(content), dates_as_pandas_datetime=True, encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise MetaCLEOError(f"The {extension} data cannot be read: {error}") from error
    return SourceTable(pd.DataFrame({name: _as_shown(frame[name], about) for name in frame}))


def _as_shown(column: pd.Series, about: Any) -> pd.Series:
    """Codes are replaced by their labels, if all have one. These programs keep 3 as 3.0."""
    labels = about.variable_value_labels.get(column.name, {})
    known = column.replace("", None).dropna()
    if labels and known.isin(labels).all() and len(set(labels.values())) == len(labels):
        is_ordered = about.variable_measure.get(column.name) == "ordinal"
        levels = [labels[code] for code in sorted(labels, key=lambda c: (isinstance(c, str), c))]
        return column.map(labels).astype(pd.CategoricalDtype(levels, is_ordered))
    known = known.infer_objects()
    if known.dtype.kind in "if" and len(known) and ((known % 1 == 0) & (abs(known) < 2**63)).all():
        known = known.astype("int64" if len(known) == len(column) else "Int64")
    return known.reindex(column.index)


def read_arff(content: bytes) -> SourceTable:
    import arff

    try:
        # The library has no date type, but dates are found among strings like any others.
        loaded = arff.loads(_ARFF_DATE.sub(r"\1string", content.decode()))
    except arff.ArffException as error:
        raise MetaCLEOError(f"The ARFF data cannot be read: {error}") from error
    frame = pd.DataFrame(loaded["data"], columns=[name for name, _ in loaded["attributes"]])
    nominal = [name for name, kind in loaded["attributes"] if isinstance(kind, list)]
    return SourceTable(frame.astype(dict.fromkeys(nominal, "category")))
