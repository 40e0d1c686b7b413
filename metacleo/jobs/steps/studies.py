"""A stored model's Optuna study, and a study of the user's own that starts from a suggestion."""

import os
import re
from typing import TYPE_CHECKING, Any

from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import MetaCLEOError
from metacleo.learners.catalogue import LEARNERS
from metacleo.learners.member import Member
from metacleo.loading import load_winner
from metacleo.refinement.journal import StudyRecord

if TYPE_CHECKING:
    from optuna import Study

_RUN_ID = re.compile(r"[0-9a-f]{32}")


def load_study(run_id: str | os.PathLike[str], storage: Any = None) -> Study:
    """The study of a run, or of the model at a URI or in a folder.

    It is a copy in memory. With a `storage` it is the study there, copied to it if need be.
    """
    from metacleo.refinement.storing import restored

    source = os.fspath(run_id)
    record = _logged_trials(source) if _RUN_ID.fullmatch(source) else None
    if not (found := record or _winner(source).summary.study):
        raise MetaCLEOError(f"{source!r} was not refined, so it has no study. Run metacleo refine.")
    return restored(StudyRecord.model_validate(found), storage)


def seed_study(study: Study, suggestion: Any, learner: str, count: int = 5) -> list[dict]:
    """Enqueues up to `count` settings of `learner`, and returns them.

    `suggestion` is a fitted estimator, the result of a job, a model's URI or a run's id. The
    winner's settings come first, then the neighbours' best, then the others that are known.
    """
    LEARNERS[learner]
    if isinstance(suggestion, str | os.PathLike):
        stored = _winner(os.fspath(suggestion)).summary.members
        members = [Member.model_construct(**member) for member in stored]
    else:
        members = getattr(suggestion, "model", suggestion).members_
    settings = [member.settings for member in members if member.learner == learner][:count]
    for params in settings:
        study.enqueue_trial(params, skip_if_exists=True)
    return settings


def _winner(source: str) -> Winner:
    if not _RUN_ID.fullmatch(source):
        return load_winner(source)
    from metacleo.tracking.store import existing_store  # a folder needs no MLflow
    from metacleo.tracking.suggestions.finding import winner_uri

    return load_winner(winner_uri(existing_store(), source))


def _logged_trials(run_id: str) -> StudyRecord | None:
    from metacleo.tracking.store import existing_store
    from metacleo.tracking.suggestions.unfinished_studies import unfinished_study

    return unfinished_study(existing_store(), run_id)
