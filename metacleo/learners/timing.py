"""One timed fit. Worker processes import this, so it must stay quick to import."""

from collections.abc import Callable, Mapping
from time import thread_time
from typing import Any

from metacleo.learners.definition import Lesson, Model
from metacleo.learners.rounds import Rounds


def timed_fit(
    fit: Callable[..., Model], lesson: Lesson, params: Mapping[str, Any]
) -> tuple[Model, Rounds, float]:
    """The model, how its rounds went, and the processor time."""
    start = thread_time()
    model = fit(lesson, **params)
    lesson.rounds.validation = None  # not worth sending back
    return model, lesson.rounds, thread_time() - start
