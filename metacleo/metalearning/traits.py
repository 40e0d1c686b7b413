"""What a profile says of a table, in an analyst's words."""

from collections.abc import Mapping

import numpy as np

_SHOWN = 3


def shared_traits(one: Mapping[str, float], other: Mapping[str, float]) -> str:
    theirs = set(_traits(other))
    shared = [trait for trait in _traits(one) if trait in theirs]
    return ", ".join(shared[:_SHOWN]) or "the nearest, but not much alike"


def _traits(profile: Mapping[str, float]) -> list[str]:
    """The more telling first."""
    rows, columns, categories, classes, imbalance, fit = (
        profile.get(name, np.nan)
        for name in ("nr_inst", "nr_attr", "nr_cat", "nr_class", "C1", "can_cor.mean")
    )
    skewness, mode = (profile.get(f"label_{name}", np.nan) for name in ("skewness", "mode_share"))
    of_classes = classes > 1
    holds = {
        "few rows": rows < 1000,
        "many rows": rows > 20_000,
        "many classes": classes > 5,
        "a rare class": imbalance > 0.4,
        "one very common value": mode > 0.3,
        "a few very large values": skewness > 2,
        "many columns": columns > 50,
        "mostly categories": categories > columns / 2,
        "classes that are easy to tell apart": of_classes and fit > 0.8,
        "classes that overlap much": of_classes and fit < 0.45,
        "a label that follows the columns closely": not of_classes and fit > 0.8,
        "a noisy label": not of_classes and fit < 0.45,
        "few columns": columns <= 10,
        "only numbers": categories == 0,
        "numbers and categories": 0 < categories <= columns / 2,
        "thousands of rows": 1000 <= rows <= 20_000,
        "classes of like size": imbalance < 0.05,
        "two classes": classes == 2,
        "a few classes": 2 < classes <= 5,
    }
    return [trait for trait, is_true in holds.items() if is_true]
