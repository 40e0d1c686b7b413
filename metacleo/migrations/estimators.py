"""The state of a `MetaCLEOClassifier` or `RecipeClassifier` that was pickled in format 1."""

from dataclasses import fields
from typing import Any

from metacleo.ensembles.winner import Setup, Winner
from metacleo.migrations.predictors import score_fields, winner_of_predictor
from metacleo.options import Options


def winner_of_state(state: dict[str, Any]) -> Winner:
    """Takes the old predictor out of `state`."""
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
