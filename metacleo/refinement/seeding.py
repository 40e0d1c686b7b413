"""Seeds a user's own Optuna study."""

from typing import TYPE_CHECKING, Any

from metacleo.learners.catalogue import LEARNERS

if TYPE_CHECKING:
    from optuna import Study


def seed_study(study: Study, suggestion: Any, learner: str, count: int = 5) -> list[dict]:
    """Enqueues up to `count` settings of `learner`, and returns them.

    `suggestion` is a fitted `MetaCLEOClassifier`, or the result of a job. The winner's settings
    come first, then the neighbours' best, then the others that are known.
    """
    LEARNERS[learner]
    members = getattr(suggestion, "model", suggestion).members_
    settings = [member.settings for member in members if member.learner == learner][:count]
    for params in settings:
        study.enqueue_trial(params, skip_if_exists=True)
    return settings
