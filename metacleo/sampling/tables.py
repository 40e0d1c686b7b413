"""The examples in DATA: all of them, or a sample if they are too many."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from metacleo.checks.task import Task
from metacleo.errors import MetaCLEOError, Notice, notice
from metacleo.options import AUTO, Options, TaskKind
from metacleo.sampling import sizes
from metacleo.sampling.clock import Clock
from metacleo.sampling.drawing import Design
from metacleo.sampling.survey import Rows, Survey
from metacleo.sources.examples import Examples, Sample
from metacleo.sources.fetching import has_own_split
from metacleo.sources.frames import find_column, locate
from metacleo.sources.locations import Data
from metacleo.sources.source_table import SourceTable
from metacleo.sources.streaming.batch import Batch
from metacleo.sources.streaming.batches import Source
from metacleo.targets.labelled import task_of

_PILOT_ROWS = 200_000
_TEST_ROWS = 200_000


class Narrowing(Protocol):
    """Keeps some of a table's rows, and says which."""

    def of_table(self, examples: Examples, options: Options) -> tuple[Examples, Notice]: ...

    def of_parts(
        self, rows: Rows, pilot: Examples, options: Options
    ) -> tuple[Callable[[Batch], np.ndarray], Callable[[int], Notice]]:
        """Marks the rows of a batch, and gives the notice once they are counted."""


@dataclass(frozen=True)
class TableRequest:
    """What to read. Without a `target`, the label is the one that the source names."""

    data: Data
    target: str | None
    weight: str | None = None
    read_options: Mapping[str, Any] | None = None
    as_text: Collection[str] = ()  # columns that keep the text that the file has
    label_is_last: bool = False  # unless the source names one

    def examples(
        self,
        options: Options,
        use: Literal["training", "test"] | None = "training",
        window: Narrowing | None = None,
    ) -> Examples:
        """`use` chooses the rows of a source that has its own split. None takes all."""
        with Source(self.data, self.read_options or {}) as source:
            if (table := sizes.whole_table(source, options.sample_rows)) is None:
                sample = self._sample(source, options, window)
                pa.default_memory_pool().release_unused()  # numpy cannot reuse Arrow's memory
                return sample
        examples = self._examples(table).part(self.data, use) if use else self._examples(table)
        if not window:
            return examples
        examples, told = window.of_table(examples, options)
        return replace(examples, notices=(told,))

    def held_out(self, task: Task, training: Examples) -> Examples:
        """The rows to test on. Beside a sample to train on, there is room only for fewer."""
        most = sizes.rows_like(training.X, _TEST_ROWS) if training.sample else None
        test = self.examples(Options(task=task.target.kind, time=None, sample_rows=most), "test")
        if not test.sample:
            return test
        counts = f"{len(test.y):,} of the test table's {test.sample.table_rows:,} rows"
        return replace(test, notices=(notice("sample", f"The test is on a sample of {counts}."),))

    def plain_examples(self) -> Examples:
        """All rows, or a sample in which each has the same chance."""
        with Source(self.data, self.read_options or {}) as source:
            if (table := sizes.whole_table(source, None)) is not None:
                return self._examples(table)
            size = sizes.rows_like(sizes.first_rows(source).frame, sizes.SAMPLE_ROWS)
            survey = Survey.of(Rows(source, None, None), size)
        told = notice("sample", _sample_of(len(survey.pilot), survey))
        sample = Sample(survey.all_rows, survey.all_rows, {})
        return replace(self._examples(survey.pilot), sample=sample, notices=(told,))

    def _examples(self, table: SourceTable) -> Examples:
        given = table, self.data, self.target, self.weight
        return Examples.of(*given, as_text=self.as_text, label_is_last=self.label_is_last)

    def _sample(self, source: Source, options: Options, window: Narrowing | None) -> Examples:
        if has_own_split(self.data):
            raise MetaCLEOError("A task with a split of its own cannot be sampled.")
        first = sizes.first_rows(source)
        survey, notices = self._survey(source, first, options, window)
        pilot = self._examples(survey.pilot)
        task = options.implied_task() or _task_of(survey, pilot)
        design = Design.of(
            survey,
            options.sample_rows or sizes.rows_like(first.frame, sizes.SAMPLE_ROWS),
            has_classes=task == "classification",
            group=options.group and find_column(options.group, pilot.X.columns),
            clock=_clock(pilot, options),
        )
        if not (drawn := design.draw()):
            raise MetaCLEOError("No row has a label, and a weight above zero.")
        examples = self._examples(drawn[0])
        weights = pd.Series(drawn[1], examples.y.index, name=survey.rows.weight)
        settled = {"sample_rows": design.rows, "random_state": survey.rows.seed, "task": task}
        settled["time"] = options.about_columns()["time"]
        return replace(
            examples,
            weights=weights if self.weight or (weights != 1).any() else None,
            sample=Sample(survey.all_rows, survey.usable_rows, settled),
            notices=(*notices, _sample_notice(design, len(weights))),
        )

    def _survey(
        self, source: Source, first: SourceTable, options: Options, window: Narrowing | None
    ) -> tuple[Survey, list[Notice]]:
        named, pilot_rows = self._examples(first), sizes.rows_like(first.frame, _PILOT_ROWS)
        weight = None if named.weights is None else str(named.weights.name)
        rows = Rows(source, str(named.y.name), weight, options.random_state or 0)
        survey, notices = Survey.of(rows, pilot_rows), []
        if window:
            wanted, told = window.of_parts(rows, self._examples(survey.pilot), options)
            survey = Survey.of(replace(rows, wanted=wanted), pilot_rows)
            notices.append(told(survey.wanted_rows))
        if survey.wrong_weight:
            raise MetaCLEOError(
                f"The weight in row {survey.wrong_weight} cannot be used. Weights must be numbers, "
                "and not negative or blank."
            )
        return survey, notices


def _task_of(survey: Survey, pilot: Examples) -> TaskKind:
    return "regression" if survey.classes is None else task_of(pilot.y, pilot.styles)


def _clock(pilot: Examples, options: Options) -> Clock | None:
    """Of the column by which the fit will order the rows."""
    if options.group or str(time := options.about_columns()["time"]).lower() == "none":
        return None
    names = list(pilot.X)
    [named], places = locate([time], names), locate([*options.drop, *options.trust], names)
    unread = {
        names[place]: "identifier" for place in places if place is not None and place != named
    }
    options = replace(options, column_kinds={**(options.column_kinds or {}), **unread})
    clocks = Clock.all_in_few(pilot, options)
    return next((one for one in clocks if time != AUTO or one.column.kind == "date"), None)


def _sample_of(drawn: int, survey: Survey) -> str:
    return f"A sample of {drawn:,} of the table's {survey.all_rows:,} rows is used."


def _sample_notice(design: Design, drawn: int) -> Notice:
    survey = design.survey
    sentences = [_sample_of(drawn, survey)]
    if unusable := survey.wanted_rows - survey.usable_rows:
        sentences.append(f"Rows with no label or no weight are left out: {unusable:,}.")
    if design.rare:
        sentences.append("Rare classes keep more of their rows, and weights make up for that.")
    if design.group:
        sentences.append(f"Rows are drawn by their {design.group!r}.")
    if design.clock:
        sentences.append(f"It favours recent rows, by {design.clock.column.title}.")
    return notice("sample", " ".join([*sentences, "Set its size with --sample-rows."]))
