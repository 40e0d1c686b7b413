"""Converts a pickled predictor or estimator of format 1 to a winner with the same answers."""

from dataclasses import fields
from functools import partial
from secrets import token_hex
from typing import Any

import numpy as np

from metacleo.columns.categories import Vocabulary
from metacleo.columns.parsers import (
    CategoryParser,
    DateParser,
    NumberParser,
    TextParser,
    stray_hash,
)
from metacleo.columns.schema import Schema
from metacleo.columns.table_parser import Parser, TableParser
from metacleo.columns.text.topics import Topics
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.ensembles.fusion.voting import pattern_keys
from metacleo.ensembles.winners.compiling import compile_predictor
from metacleo.ensembles.winners.summary import Setup, Summary
from metacleo.ensembles.winners.winner import Deferred, Winner
from metacleo.learners import array_models, tree_models
from metacleo.learners.kernel_ridge import KernelRidge
from metacleo.learners.member import Member
from metacleo.learners.networks.mlp import _Network
from metacleo.migrations.former_modules import Former
from metacleo.options import Options
from metacleo.runtime.duplicate_lookup import DuplicateLookup
from metacleo.targets.calibration import Calibration
from metacleo.targets.decision import Rule
from metacleo.training.fitted_member import FittedMember, MeanAnswer, ModelHandle
from metacleo.training.score import Score

_FORMER_DEFAULTS = {"stored_rows": True, "time": None}
_ESTIMATORS: dict[str, Any] = {
    "AdaBoostClassifier": tree_models.AdaBoost,
    "BernoulliNB": array_models.Linear.of_bernoulli,
    "DecisionTreeClassifier": tree_models.Forest,
    "ExtraTreesClassifier": tree_models.Forest,
    "GaussianNB": array_models.GaussianBayes.of,
    "HistGradientBoostingClassifier": tree_models.HistogramBoosting,
    "KNeighborsClassifier": lambda knn: array_models.Neighbors(
        knn._fit_X, knn._y, knn.n_neighbors, knn.weights == "distance"
    ),
    "MultinomialNB": array_models.Linear.of_multinomial,
    "QuadraticDiscriminantAnalysis": array_models.Quadratic.of,
    "RandomForestClassifier": tree_models.Forest,
}


def winner_of_predictor(old: Any) -> Winner:
    schema, ensemble, recall = _schema(old.schema), _ensemble(old.ensemble, old.rule), old.recall
    lookup = recall and DuplicateLookup.of(recall.keys, recall.labels, recall.reliability)
    summary = Summary(
        recipe=ensemble.recipe.model_dump(mode="json"),
        weights=ensemble.weights,
        decision_rule=ensemble.rule.describe(old.classes),
        metric=old.scorer.metric,
        positive=old.scorer.positive,
        counted=old.scorer.counted.tolist(),
        holds_rows=True,  # its quantile knots and rare categories are single cells
        pickled_parts=ensemble.pickled_parts,
        column_names=None,
        kinds=schema.kinds,
        former_defaults=_FORMER_DEFAULTS,
    )
    build = partial(compile_predictor, schema, old.classes, ensemble, lookup, old.n_jobs)
    return Winner(summary, old.classes, Deferred(build))


def score_fields(value: float, metric: str, interval: Any, baseline: float) -> dict[str, Any]:
    return Score.known(float(value), metric, interval, baseline, baseline).as_dict()


def _schema(old: Any) -> Schema:
    parsers = {name: _parser(encoder) for name, encoder in old.encoders.items()}
    texts = (name for name, parser in parsers.items() if parser.kind == "text")
    # Their axes stay in single precision, which the stored hashes of rows rest on.
    topics = {name: Topics(**vars(old.encoders[name].topics)) for name in texts}
    return Schema(TableParser(old.kinds, parsers), topics)


def _parser(old: Any) -> Parser:
    if (name := type(old).__name__) == "CategoryEncoder":
        return CategoryParser(Vocabulary(**vars(old.vocabulary)), version=1)
    if name == "TextEncoder":
        vocabulary = old.vocabulary and Vocabulary(**vars(old.vocabulary))
        return TextParser(old.topics.axes.shape[1], vocabulary, version=1)
    salt = token_hex(16) if old.strays else ""
    strays = tuple(sorted(stray_hash(text, salt) for text in old.strays))
    if name == "DateEncoder":
        return DateParser(old.style, strays, salt, old.parts, version=1)
    return NumberParser(old.style, strays, salt, version=1)


def _ensemble(old: Any, rule: Any) -> FittedEnsemble:
    members = tuple(Member.model_construct(**vars(member)) for member in old.recipe.members)
    return FittedEnsemble(
        old.recipe.model_copy(update={"members": members}),
        [[_member(model) for model in of_member] for of_member in old.models],
        [Calibration(**vars(calibration)) for calibration in old.calibrations],
        old.fusion,
        Calibration(**vars(old.calibration)),
        Rule(**vars(rule)),
    )


def _member(old: Any) -> FittedMember:
    return FittedMember(old.view, old.encoders, ModelHandle(_model(old.model), False), old.seen)


def _model(old: Any) -> Any:
    if not isinstance(old, Former):  # a support vector machine, or another package's
        return old
    match type(old).__name__:
        case "_LightGBM":
            return tree_models.LightGBM(old.booster)
        case "_CatBoost":
            return tree_models.CatBoost(old.booster)
        case "_KernelRidge":
            return KernelRidge(**vars(old))
        case "_Network":
            return _Network(**vars(old))
        case "_ClassShares":
            return MeanAnswer(old.shares)
    return _ESTIMATORS.get(type(old.estimator).__name__, array_models.Linear.of)(old.estimator)


def hashed_patterns(state: dict[str, Any]) -> dict[str, np.ndarray]:
    """The state of a `BehaviourKnowledgeSpace`, which kept each pattern of votes as bytes."""
    patterns, counts = state["_patterns"], state["_counts"].toarray()
    keys = pattern_keys(patterns.view("<u2").reshape(len(patterns), -1).astype(np.int64))
    order = [place for place in np.argsort(keys) if counts[place].any()]
    return {"_keys": keys[order], "_counts": counts[order]}


def winner_of_state(state: dict[str, Any]) -> Winner:
    """Of a pickled `MetaCLEOClassifier` or `RecipeClassifier`. `state` loses its predictor."""
    winner, names = winner_of_predictor(state.pop("predictor_")), state.get("feature_names_in_")
    winner = winner.with_summary(column_names=None if names is None else names.tolist())
    if (score := state.get("score_")) is None:
        return winner
    options = Options(**{f.name: state[f.name] for f in fields(Options) if f.name in state})
    return winner.with_summary(
        setup=Setup(options=options.storable()),
        score=score_fields(score, score.metric, score.interval, score.baseline),
        kinds=state["kinds_"],
        warnings=state["warnings_"],
        leaderboard=state["leaderboard_"].to_dict("records"),
        neighbors=state["neighbors_"].to_dict("records"),
        members=[member.model_dump() for member in state["members_"]],
    )
