"""The made-up rows that explanations start from, and their mixtures with the user's rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from metacleo.columns.table_parser import ParsedRows, TableParser
from metacleo.columns.text.tokens import Texts


@dataclass(frozen=True)
class Background:
    """As `ParsedRows` holds them. No text is stored, so all texts are blank."""

    numbers: np.ndarray
    codes: np.ndarray

    def rows(self, parser: TableParser) -> ParsedRows:
        blank = np.zeros(len(self.numbers), int)
        texts = [Texts([""], blank, parser.parsers[name].version) for name in parser.text_columns]
        return ParsedRows(self.numbers, self.codes, texts)


@dataclass(frozen=True)
class Mixer:
    """A column of the user's, such as a date, may be several features. They move together."""

    parser: TableParser
    rows: ParsedRows
    background: Background

    @cached_property
    def _owners(self) -> tuple[list[int], list[int], list[int]]:
        """The column of each number, of each code and of each text."""
        parser, columns = self.parser, {name: at for at, name in enumerate(self.parser.parsers)}
        return (
            [columns[name] for name, places in parser.number_places.items() for _ in places],
            [columns[name] for name in parser.code_places],
            [columns[name] for name in parser.text_columns],
        )

    def differs(self) -> np.ndarray:
        """(rows, backgrounds, columns)"""
        ours, theirs = self.rows.numbers[:, None], self.background.numbers
        numbers = (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))
        differs = np.zeros((len(self.parser.parsers), *numbers.shape[1::-1]), bool)
        of_numbers, of_codes, of_texts = self._owners
        np.logical_or.at(differs, np.array(of_numbers, int), numbers.T)
        differs[of_codes] |= (self.rows.codes[:, None] != self.background.codes).T
        differs[of_texts] = True
        return differs.T

    def mixed(self, rows: np.ndarray, backgrounds: np.ndarray, masks: np.ndarray) -> ParsedRows:
        """For each pair, the row's values in the columns of its mask, and else the background's."""
        of_numbers, of_codes, of_texts = self._owners
        ours, theirs = self.rows, self.background
        return ParsedRows(
            np.where(masks[:, of_numbers], ours.numbers[rows], theirs.numbers[backgrounds]),
            np.where(masks[:, of_codes], ours.codes[rows], theirs.codes[backgrounds]),
            [
                Texts(["", *one.distinct], masks[:, place] * (one.rows[rows] + 1), one.version)
                for place, one in zip(of_texts, ours.texts, strict=True)
            ],
        )
