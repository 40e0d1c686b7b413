"""Linear models whose weights have the signs that a lesson asks for."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from metacleo.learners.definition import Lesson


def fit_with_signs(fit: Callable[..., Any], lesson: Lesson, **params: Any) -> Any:
    """Fits again without the columns whose weight has the wrong sign, until none has."""
    model = fit(lesson, **params)
    if lesson.directions is None:
        return model
    left_out = np.zeros(len(lesson.directions), bool)
    while (wrong := model.weights.ravel() * lesson.directions < 0).any():
        left_out |= wrong
        model = fit(replace(lesson, X=lesson.X * ~left_out), **params)
        model.weights[left_out] = 0
    return model
