"""Cuts recipes down until they answer one row within a limit, as timed on this machine."""

from collections.abc import Callable
from functools import partial
from timeit import repeat

import numpy as np

from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.ensembles.fusion.averaging import SimpleAverage
from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.trimming import trimmed
from metacleo.ensembles.winners.compiling import compile_predictor
from metacleo.learners.member import Member
from metacleo.runtime.predictor import graph_inputs
from metacleo.targets.decision import Rule
from metacleo.training.refitting import most_nodes, refit_nodes
from metacleo.training.validation import Validation

_MARGIN = 1.25  # a typical call is slower than the quickest of a few
_FRAME_PARSES = 2  # checking the request and framing the answer cost about as much as parsing


class Latency:
    def __init__(self, validation: Validation, limit_ms: float | None) -> None:
        self._validation, self._limit = validation, limit_ms
        self._member_ms: dict[Member, float] = {}
        if limit_ms:
            parser = validation.task.schema.parser
            row = parser.example()
            for name, column in validation.task.table.texts.items():  # a text of typical length
                middle = column.rows[column.lengths.argsort()[len(column.rows) // 2]]
                row[name] = column.corpus.texts[middle]
            inputs = partial(graph_inputs, parser.parse(row), np.full(1, -1), slice(None))
            in_full = partial(inputs, validation.task.encoder)
            self._inputs = in_full()
            self._fixed_ms = (1 + _FRAME_PARSES) * _milliseconds(lambda: parser.parse(row))
            self._fixed_ms += (plain_ms := _milliseconds(partial(inputs, in_full=False)))
            self._reading_ms = _milliseconds(in_full) - plain_ms

    def allows(self, members: tuple[Member, ...]) -> bool:
        if not self._limit:
            return True
        reading_ms = self._reading_ms * any(member.reads_text for member in members)
        return self._fixed_ms + reading_ms + sum(map(self._ms, members)) <= self._limit

    def within(self, recipe: Recipe) -> Recipe:
        """The recipe cut down to the limit on tree nodes, and to that on time if there is one."""
        validation = self._validation
        recipe = trimmed(
            recipe, validation, partial(refit_nodes, validation), most_nodes(validation)
        )
        if not self._limit:
            return recipe
        return trimmed(recipe, validation, self._ms, self._limit - self._fixed_ms)

    def _ms(self, member: Member) -> float:
        """Of a graph with this member alone."""
        if member not in self._member_ms:
            task, fitted = self._validation.task, self._validation.members[member]
            alone = FittedEnsemble(
                Recipe(members=(member,), fusion="simple_average"),
                [fitted.folds[:1]],
                [fitted.calibration],
                SimpleAverage(),
                fitted.calibration,
                Rule(np.ones(len(task.target))),
            )
            graph = compile_predictor(
                task.schema, task.target.names, alone, encoder=task.encoder
            ).graph
            self._member_ms[member] = _milliseconds(lambda: graph.run(["predicted"], self._inputs))
        return self._member_ms[member]


def _milliseconds(call: Callable[[], object]) -> float:
    return 1000 * _MARGIN * min(repeat(call, number=1, repeat=5))
