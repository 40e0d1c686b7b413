"""Where each column is filled in. Words such as "none" count as gaps."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from metacleo.columns.parsed_table import ParsedTable
from metacleo.columns.parsers import CategoryParser
from metacleo.columns.table import MISSING, Table

# Many programs write these for a gap, or read them as one.
_BLANKS = ("", "na", "none", "-")


@dataclass(frozen=True)
class Presence:
    parsed: ParsedTable
    kinds: Mapping[str, str]

    @property
    def table(self) -> Table:
        return self.parsed.table

    def filled(self, name: str, rows: np.ndarray) -> np.ndarray:
        parser = self.parsed.schema.parser.parsers.get(name)
        if isinstance(parser, CategoryParser):
            codes = self.table.codes[rows, self.table.code_sources.index(name)]
            return ~np.isin(codes, _blank_codes(parser))
        if self.kinds[name] in ("number", "date"):
            return ~np.isnan(self.table.numbers[rows, self.table.number_sources.index(name)])
        if name not in self.parsed.findings:
            return self.parsed.frame[name].iloc[rows].notna().to_numpy()
        cells = self.parsed.cells(name)
        texts, places = np.unique(cells.rows[rows], return_inverse=True)
        return np.array([cells.texts[text].lower() not in _BLANKS for text in texts])[places]

    def lopsided(self, rows: np.ndarray, y: np.ndarray) -> list[str]:
        """The columns that, on `rows`, are often filled for one class and seldom for the rest."""
        sample, kinds = self.table.take(rows), self.kinds
        parsers = self.parsed.schema.parser.parsers
        filled = dict(zip(sample.number_sources, ~np.isnan(sample.numbers.T), strict=True))
        for name, codes in zip(sample.code_sources, sample.codes.T, strict=True):
            if isinstance(parser := parsers[name], CategoryParser):
                filled[name] = (codes[:, None] != _blank_codes(parser)).all(axis=1)
        for name in (name for name in kinds if kinds[name] in ("text", "identifier")):
            filled[name] = self.filled(name, rows)
        names, marks = np.array(list(filled), object), np.array(list(filled.values()))
        gapped = ~marks.all(axis=1)
        members = y[:, None] == np.unique(y)
        counts = marks[gapped].astype(np.float32) @ members.astype(np.float32)
        shares = (counts / members.sum(axis=0)).max(axis=1)
        lopsided = (counts.max(axis=1) >= 0.95 * counts.sum(axis=1)) & (shares >= 0.1)
        return names[gapped][lopsided][np.argsort(-shares[lopsided], kind="stable")].tolist()


def _blank_codes(parser: CategoryParser) -> list[int]:
    codes = parser.vocabulary.codes
    return [MISSING, *(codes[word] for word in _BLANKS if word in codes)]
