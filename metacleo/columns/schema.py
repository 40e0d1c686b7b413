"""From a table's columns to its features: decided once at fit time, and applied to any rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from metacleo.columns.parsers import CategoryParser, TextParser
from metacleo.columns.table import Table
from metacleo.columns.table_parser import ParsedRows, TableParser
from metacleo.columns.text.text_column import Corpus, TextColumn
from metacleo.columns.text.topics import Topics
from metacleo.graph.operations import NUMPY, Array, Operations


@dataclass(frozen=True)
class Schema:
    parser: TableParser
    topics: dict[str, Topics]  # of the text columns

    @property
    def kinds(self) -> dict[str, str]:
        return self.parser.kinds

    @property
    def columns(self) -> list[str]:
        return self.parser.columns

    def without(self, names: Collection[str]) -> Self:
        return replace(self, parser=self.parser.without(names))

    def parse(self, frame: pd.DataFrame) -> Table:
        return self.features(self.parser.parse(frame))

    def features(self, rows: ParsedRows) -> Table:
        parsed = dict(zip(self.parser.text_columns, rows.texts, strict=True))
        topics = {name: self.topics[name].of(texts) for name, texts in parsed.items()}
        columns = {name: TextColumn(Corpus(t.distinct), t.rows) for name, t in parsed.items()}
        return self.forward(NUMPY, rows.numbers, rows.codes, topics, columns)

    def forward(
        self,
        xp: Operations,
        numbers: Array,
        codes: Array,
        topics: dict[str, Array],
        texts: dict[str, Any],
    ) -> Table:
        """Puts each text's topics before its length."""
        blocks, start = [], 0
        for name, block in topics.items():
            end = self.parser.number_places[name].start
            blocks += [numbers[:, start:end], block]
            start = end
        numbers = xp.hstack([*blocks, numbers[:, start:]]) if topics else numbers
        return self.parser.table(numbers, codes, texts)

    def with_rare_categories_merged(self, table: Table, min_rows: int) -> tuple[Self, Table]:
        """Categories of fewer than `min_rows` of the `table`'s rows share a code and lose names."""
        parsers, commons = dict(self.parser.parsers), list(table.levels)
        for place, name in enumerate(table.code_sources):
            parser = parsers[name]
            assert isinstance(parser, CategoryParser | TextParser) and parser.vocabulary
            counts = np.bincount(table.codes[:, place] + 1)[1:]
            if (common := _named_categories(counts, min_rows)) < parser.vocabulary.size:
                parsers[name] = replace(parser, vocabulary=parser.vocabulary.commonest(common))
                commons[place] = common
        merged = replace(self.parser, parsers=parsers)
        codes = np.minimum(table.codes, np.array(commons, np.int32))  # the commonest come first
        return replace(self, parser=merged), merged.table(table.numbers, codes, table.texts)


def _named_categories(counts: np.ndarray, min_rows: int) -> int:
    """Where three rows in four are rare, values stand for individuals, such as their addresses.

    A few of those reach `min_rows` by chance, so such a column needs four times as many.
    """
    are_individuals = 4 * counts[counts >= min_rows].sum() < counts.sum()
    return int((counts >= min_rows * (4 if are_individuals else 1)).sum())
