"""A fitted model as it is kept and stored: its predictor, and what is known of its fit."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from typing import Any, Self

import numpy as np
from pydantic import ValidationError

from metacleo.checks.task import Task
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.ensembles.recipe import Ensemble, Recipe
from metacleo.ensembles.winners.backgrounds import BackgroundDraws
from metacleo.ensembles.winners.column_norms import ColumnSurvey
from metacleo.ensembles.winners.compiling import compile_predictor
from metacleo.ensembles.winners.summary import Summary
from metacleo.errors import MetaCLEOError, without_cell
from metacleo.learners.member import Member
from metacleo.runtime.duplicate_lookup import DuplicateLookup
from metacleo.runtime.known_cases import KnownCases
from metacleo.runtime.model_files import Files, from_npz, to_json, to_npz
from metacleo.runtime.predictor import Answers, Predictor
from metacleo.runtime.training_fingerprint import TrainingFingerprint
from metacleo.sources.frames import column_names
from metacleo.targets.amount_labels import read_amounts
from metacleo.targets.amount_metrics import AmountScorer
from metacleo.targets.kinds import AnyScorer
from metacleo.targets.labels import NO_LABEL, UNKNOWN_LABEL, match_labels
from metacleo.targets.metrics import Outcome, Scorer
from metacleo.training.score import Score

_NO_KNOWN_LABEL = "No row has one of the labels that the model was trained on."


class Deferred:
    """A predictor that is built at its first use, since a fit alone should not pay for that."""

    def __init__(self, build: Callable[[], Predictor]) -> None:
        self._content: Predictor | Callable[[], Predictor] = build
        self._lock = Lock()

    def __call__(self) -> Predictor:
        with self._lock:
            if not isinstance(self._content, Predictor):
                self._content = self._content()  # which lets go of the libraries' own models
            return self._content


@dataclass(frozen=True, repr=False)
class Winner:
    summary: Summary
    classes: np.ndarray
    deferred: Callable[[], Predictor]
    fingerprint: TrainingFingerprint | None = None
    cases: KnownCases | None = None

    @property
    def predictor(self) -> Predictor:
        return self.deferred()

    @property
    def ensemble(self) -> Ensemble:
        recipe = self.summary.recipe
        members = tuple(Member.model_construct(**member) for member in recipe["members"])
        unchecked = Recipe.model_construct(members=members, fusion=recipe["fusion"])
        return Ensemble(unchecked, self.summary.weights)

    @property
    def score(self) -> Score:
        return Score.known(**self.summary.score or {})

    @property
    def scorer(self) -> AnyScorer:
        """For amounts, it takes labels in their own unit."""
        about = self.summary
        if about.task == "regression":
            return AmountScorer(about.metric, is_signed=about.is_signed)
        return Scorer(about.metric, about.positive, np.array(about.counted), about.cost_ratio)

    def checked_recipe(self) -> Recipe:
        """The recipe, if it can be fitted here."""
        try:
            return Recipe.model_validate(self.summary.recipe)
        except ValidationError as error:
            cause = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise MetaCLEOError(f"The model's recipe cannot be fitted here. {cause}") from None

    def with_summary(self, **changes: Any) -> Self:
        return replace(self, summary=self.summary.model_copy(update=changes))

    @property
    def outcome_scorer(self) -> AnyScorer:
        """For an `outcome`, whose last class stands for all labels that the model does not know."""
        return scorer.with_extra_class() if isinstance(scorer := self.scorer, Scorer) else scorer

    def outcome(
        self,
        answers: Answers,
        y: Any,
        sample_weight: Any = None,
        styles: Mapping[str, str] = {},
        *,
        is_part: bool = False,  # of a table, whose known labels may be in other parts
    ) -> tuple[Outcome, np.ndarray]:
        """Of the rows that have a label and a weight, and their places."""
        predicted, probabilities = answers
        if self.summary.task == "regression":
            labels = read_amounts(y, styles)
            has_label = ~np.isnan(labels)
        else:
            codes = match_labels(self.classes, y)
            probabilities = np.pad(probabilities, ((0, 0), (0, 1)))
            labels = np.where(codes == UNKNOWN_LABEL, len(self.classes), codes)
            if (has_label := codes != NO_LABEL).any() and codes.max() < 0 and not is_part:
                raise MetaCLEOError(_NO_KNOWN_LABEL)
        weights = (
            np.ones(len(labels)) if sample_weight is None else np.asarray(sample_weight, float)
        )
        rows = np.flatnonzero(has_label & (weights > 0))
        return Outcome(labels, weights, probabilities, predicted).take(rows), rows

    def evaluate(
        self, X: Any, y: Any, sample_weight: Any = None, styles: Mapping[str, str] = {}
    ) -> dict[str, float]:
        """Every metric on the labelled rows. A label unknown to the model counts as an error."""
        outcome, rows = self.outcome(self.predictor.answers(X), y, sample_weight, styles)
        if not len(rows):
            raise MetaCLEOError(_NO_KNOWN_LABEL)
        scorer = self.outcome_scorer
        return {metric: scorer.measure(metric, outcome) for metric in scorer.defined_on(outcome)}

    def summary_file(self) -> dict[str, bytes]:
        summary = self.summary.model_dump()
        summary["warnings"] = [without_cell(told) for told in self.summary.warnings]
        return {"summary.json": to_json(summary)}

    def to_files(self) -> dict[str, bytes]:
        files = self.predictor.to_files() | self.summary_file()
        if self.fingerprint:
            files["fingerprint.npz"] = to_npz(**vars(self.fingerprint))
        if self.cases:
            files["cases.npz"] = to_npz(**vars(self.cases))
        return files

    @classmethod
    def from_files(cls, files: Files) -> Self:
        predictor, stored = Predictor.from_files(files), files.get("fingerprint.npz")
        summary = Summary.model_validate(json.loads(files["summary.json"]))
        fingerprint = TrainingFingerprint(**from_npz(stored)) if stored else None
        cases = KnownCases(**from_npz(files["cases.npz"])) if "cases.npz" in files else None
        return cls(summary, predictor.classes, lambda: predictor, fingerprint, cases)


def winner_of(
    task: Task,
    ensemble: FittedEnsemble,
    scorer: AnyScorer,
    X: Any,
    n_jobs: int | None,
    lookup: DuplicateLookup | None = None,
    survey: ColumnSurvey | None = None,
) -> Winner:
    """It refers to neither the `task` nor `X`, the table as given."""
    classes = task.target.names
    summary = Summary(
        recipe=ensemble.recipe.model_dump(mode="json"),
        weights=ensemble.weights,
        decision_rule=ensemble.rule.describe(classes),
        metric=scorer.metric,
        positive=scorer.positive,
        counted=scorer.counted.tolist(),
        cost_ratio=scorer.cost_ratio,
        task=task.target.kind,
        is_signed=isinstance(scorer, AmountScorer) and scorer.is_signed,
        holds_rows=task.min_rows == 1 or ensemble.recipe.stores_rows,
        pickled_parts=ensemble.pickled_parts,
        column_names=column_names(X),
        kinds=task.kinds,
    )
    build = partial(
        compile_predictor, task.schema, classes, ensemble, lookup, n_jobs, survey, task.encoder
    )
    draws, positive = BackgroundDraws.of(task), scorer.positive
    return Winner(
        summary,
        classes,
        Deferred(lambda: replace(build(), background=draws.chosen(ensemble), positive=positive)),
    )
