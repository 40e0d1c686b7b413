"""Turns a fitted ensemble into a predictor: its parsers, and one graph of all that follows them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from metacleo.columns.schema import Schema
from metacleo.columns.text.tokens import Tokens
from metacleo.ensembles.copies import with_copies
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.ensembles.winners.column_norms import ColumnSurvey
from metacleo.graph.operations import Array, Operations
from metacleo.runtime.duplicate_lookup import DuplicateLookup
from metacleo.runtime.graph import Graph, Stage
from metacleo.runtime.pickled_parts import PickledPart
from metacleo.runtime.predictor import Predictor, graph_inputs
from metacleo.runtime.sentence_encoder import SentenceEncoder
from metacleo.targets.lots import lots_of

_VALUES_PER_BLOCK = 1_000_000
_BLOCK_ROWS = (32, 2048)
_VALUES_PER_TEXT = 4_000  # a short text's tokens times its topics
_TERMS_PER_TEXT = 400


@dataclass(frozen=True)
class _TracedText:
    """Stands in for a `TextColumn`."""

    xp: Operations
    inputs: dict[str, Array]
    place: int

    @property
    def vectors(self) -> Array | None:
        return self.inputs.get(f"vectors_{self.place}")

    def by_row(self, step: Callable[[Tokens], Array], prefix: str = "terms") -> Array:
        tokens = Tokens(*(self.inputs[f"{prefix}_{self.place}.{part}"] for part in Tokens._fields))
        return self.xp.lookup(step(tokens), self.inputs[f"text_{self.place}.rows"])


def compile_predictor(
    schema: Schema,
    classes: np.ndarray,
    ensemble: FittedEnsemble,
    lookup: DuplicateLookup | None = None,
    n_jobs: int | None = -1,
    survey: ColumnSurvey | None = None,
    encoder: SentenceEncoder | None = None,
) -> Predictor:
    from metacleo.graph.builder import EXAMPLE_ROWS  # onnx takes half a second to import
    from metacleo.graph.tracer import Tracer

    xp: Operations = Tracer()
    parser = schema.parser
    rows = parser.parse(pd.concat([parser.example()] * EXAMPLE_ROWS))
    examples = graph_inputs(rows, np.full(EXAMPLE_ROWS, -1), slice(None), encoder)
    inputs = {name: xp.input(name, example) for name, example in examples.items()}
    texts = {name: _TracedText(xp, inputs, place) for place, name in enumerate(parser.text_columns)}
    topics = {
        name: column.by_row(partial(schema.topics[name].forward, xp), "text")
        for name, column in texts.items()
    }
    table = schema.forward(xp, inputs["numbers"], inputs["codes"], topics, texts)
    probabilities = ensemble.forward(xp, table)
    if lookup:
        probabilities = with_copies(xp, probabilities, inputs["copied"], lookup)
    lots = lots_of(xp, table) if ensemble.rule.tied_below else None
    outputs = {
        "predicted": ensemble.rule.forward(xp, probabilities, lots),
        "probabilities": probabilities,
    }
    if intervals := ensemble.intervals:
        outputs["reaches"] = intervals.reach.forward(xp, table, probabilities)
    main, width = xp.graph(outputs | ({"features": table.numbers} if topics else {}))

    pickled = []
    for step, _, argument, result in xp.external_calls:
        stage, stage_width = xp.graph({"argument": argument})
        pickled.append((Stage(stage.SerializeToString()), _pickled_part(ensemble, step, result)))
        width = max(width, stage_width)
    width = max(width, bool(texts) * max(_VALUES_PER_TEXT, _TERMS_PER_TEXT * len(classes)))
    block_rows = int(np.clip(_VALUES_PER_BLOCK // width, *_BLOCK_ROWS))
    graph = Graph(Stage(main.SerializeToString()), block_rows, tuple(pickled))
    is_encoder_read = any(one.name == "vectors_0" for one in main.graph.input)
    norms = survey.norms(ensemble) if survey else {}
    encoder = encoder if is_encoder_read else None
    conformal = intervals.conformal if intervals else None
    return Predictor(parser, classes, graph, lookup, n_jobs, norms, encoder, conformal)


def _pickled_part(ensemble: FittedEnsemble, step: object, result: str) -> PickledPart:
    for member, models in zip(ensemble.recipe.members, ensemble.models, strict=True):
        if any(not model.handle.has_graph and model.handle.load() is step for model in models):
            return PickledPart("learner", member.learner, result, step)
    return PickledPart("fusion", ensemble.recipe.fusion, result, step)
