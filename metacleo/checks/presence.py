"""Where each column is filled in, as a person would see it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metacleo.columns.parsers import CategoryEncoder, Encoder
from metacleo.columns.table import MISSING, Table
from metacleo.sources.values.cells import cells_of

# Many programs write these for a gap, or read them as one.
_BLANKS = ("", "na", "none", "-")


@dataclass(frozen=True)
class Presence:
    frame: pd.DataFrame
    kinds: Mapping[str, str]
    encoders: Mapping[str, Encoder]
    table: Table

    def filled(self, name: str, rows: np.ndarray) -> np.ndarray:
        encoder = self.encoders.get(name)
        if isinstance(encoder, CategoryEncoder):
            codes = self.table.codes[rows, self.table.code_sources.index(name)]
            return ~np.isin(codes, _blank_codes(encoder))
        if self.kinds[name] in ("number", "date"):
            return ~np.isnan(self.table.numbers[rows, self.table.number_sources.index(name)])
        cells = cells_of(name, self.frame[name].iloc[rows])
        return np.array([text.lower() not in _BLANKS for text in cells.texts])[cells.rows]

    def lopsided(self, rows: np.ndarray, y: np.ndarray) -> list[str]:
        """The columns that, on `rows`, are often filled for one class and seldom for the rest."""
        sample, kinds, encoders = self.table.take(rows), self.kinds, self.encoders
        filled = dict(zip(sample.number_sources, ~np.isnan(sample.numbers.T), strict=True))
        for name, codes in zip(sample.code_sources, sample.codes.T, strict=True):
            if isinstance(encoder := encoders[name], CategoryEncoder):
                filled[name] = (codes[:, None] != _blank_codes(encoder)).all(axis=1)
        for name in (name for name in kinds if kinds[name] in ("text", "identifier")):
            filled[name] = self.filled(name, rows)
        names, marks = np.array(list(filled), object), np.array(list(filled.values()))
        gapped = ~marks.all(axis=1)
        members = y[:, None] == np.unique(y)
        counts = marks[gapped].astype(np.float32) @ members.astype(np.float32)
        shares = (counts / members.sum(axis=0)).max(axis=1)
        lopsided = (counts.max(axis=1) >= 0.95 * counts.sum(axis=1)) & (shares >= 0.1)
        return names[gapped][lopsided][np.argsort(-shares[lopsided], kind="stable")].tolist()


def _blank_codes(encoder: CategoryEncoder) -> list[int]:
    codes = encoder.vocabulary.codes
    return [MISSING, *(codes[word] for word in _BLANKS if word in codes)]
