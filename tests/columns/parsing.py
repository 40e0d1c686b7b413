"""One column, fitted and then read again as a stored model reads it."""

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal
from pydantic import TypeAdapter

from metacleo.columns.detection.inference import parse_table
from metacleo.columns.table_parser import TableParser
from metacleo.sources.frames import as_frame, styles_of

STORED = TypeAdapter(TableParser)


class Column:
    def __init__(self, values, name="x", kind=None):
        frame = as_frame(
            values if isinstance(values, pd.DataFrame) else pd.DataFrame({name: values})
        )
        parsed = parse_table(frame, kind and {name: kind}, styles_of(frame))
        self.name, self.kind = name, parsed.schema.kinds[name]
        self.told = " ".join(n["message"] for n in parsed.notices if n["column"] == name)
        others = [other for other in frame if other != name]
        self.json = STORED.dump_json(parsed.schema.parser.without(others))
        self.parser, table = STORED.validate_json(self.json), parsed.table.without(others)
        self.numbers, self.codes = table.numbers, table.codes.ravel()
        if self.kind not in ("text", "identifier", "constant"):
            for rows in (slice(None), slice(1), slice(-3, None)):
                again = self.parser.parse(frame[rows])
                assert_array_equal(again.numbers, table.numbers[rows])
                assert_array_equal(again.codes, table.codes[rows])

    def read(self, *values):
        return self.parser.parse(pd.DataFrame({self.name: pd.Series(values)}))

    def moments(self, *values):
        """Of new values, or else of the fitted ones."""
        days = (self.read(*values) if values else self).numbers[:, 0]
        return list(pd.to_datetime(np.round(days * 86_400), unit="s"))
