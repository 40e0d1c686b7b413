"""What the complexity measures mean, where a task stands among others, and what makes it hard."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from metacleo.profiling.complexity import regression_hardness

Profile = Mapping[str, float]

# By group; for every measure, higher is harder.
MEANINGS = {
    "columns": {
        "F1": "Even the best single column varies mostly within classes",
        "F1v": "Even the best weighted sum of columns varies mostly within classes",
        "F2": "Volume of the box in which the classes' ranges overlap",
        "F3": "Share of rows that the best column's ranges cannot place",
        "F4": "Share of rows that all columns' ranges together cannot place",
    },
    "linearity": {
        "L1": "How far a linear classifier's mistakes lie from its boundary",
        "L2": "Share of rows that a linear classifier gets wrong",
        "L3": "Its error on points between two rows of one class",
    },
    "neighbours": {
        "N1": "Share of rows on a border between classes",
        "N2": "Distance to the nearest row of the same class, against that to another class",
        "N3": "Share of rows whose nearest neighbour has another class",
        "N4": "The nearest neighbour's error on points between two rows of one class",
        "T1": "Spheres of a single class needed to cover the rows, per row",
        "LSC": "How few rows lie nearer than the nearest row of another class",
    },
    "network": {
        "Density": "How few near rows share a class",
        "ClsCoef": "How loosely the near rows of a class cluster",
        "Hubs": "How few rows lie in the core of a class",
    },
    "dimensions": {
        "T2": "Columns per row",
        "T3": "Principal components per row (those holding 95% of the variance)",
        "T4": "Principal components per column",
    },
    "balance": {
        "C1": "How far the entropy of the class shares is below that of equal shares",
        "C2": "How much the large classes outnumber the small ones",
    },
}

_EASY = (
    "Nothing makes this table hard: its classes lie apart, are not very unequal in size, "
    "and have enough rows."
)
_FEWEST_PEERS = 5
_NOTABLE_ERROR = 0.15
_CURVED_MARGIN = 0.05
_IMBALANCED = 0.4  # C2 of two classes at about 3.5 to 1
_FEW_ROWS_PER_COLUMN = 10
_FEW_ROWS_PER_CLASS = 30


@dataclass(frozen=True)
class Reading:
    """One complexity measure of a task."""

    name: str
    group: str
    meaning: str
    value: float
    percentile: int | None  # of hardness among other tasks, unless too few of them have it


@dataclass(frozen=True)
class Hardness:
    readings: list[Reading]
    causes: dict[str, str]  # a sentence for each, such as overlap or few_rows
    summary: str


def hardness(profile: Profile, others: Iterable[Profile]) -> Hardness:
    """Read a `task_profile`, beside the profiles of the repository's tasks."""
    peers, is_amount = list(others), "nr_class" not in profile
    prefix = regression_hardness.PREFIX if is_amount else ""
    readings = [
        Reading(
            name, group, meaning, profile[prefix + name], _percentile(prefix + name, profile, peers)
        )
        for group, meanings in (regression_hardness.MEANINGS if is_amount else MEANINGS).items()
        for name, meaning in meanings.items()
    ]
    finders = regression_hardness.CAUSES if is_amount else _CAUSES
    causes = {name: sentence for name, find in finders.items() if (sentence := find(profile))}
    easy = regression_hardness.EASY if is_amount else _EASY
    return Hardness(readings, causes, " ".join(causes.values()) or easy)


def _percentile(name: str, profile: Profile, peers: list[Profile]) -> int | None:
    value, values = profile[name], np.array([peer[name] for peer in peers if name in peer])
    if name in regression_hardness.HIGHER_IS_EASIER:
        values, value = -values, -value
    if len(values) < _FEWEST_PEERS:
        return None
    return round(50 * (np.mean(values < value) + np.mean(values <= value)))


def _overlap(profile: Profile) -> str | None:
    # A rare class makes every error small, so errors are also set against guessing by shares.
    classes = profile["nr_class"]
    guessing = 1 - 1 / classes - (classes - 1) * profile["freq_class.sd"] ** 2
    notable = min(_NOTABLE_ERROR, guessing / 2)
    if profile["N3"] < notable or _a_plane_separates(profile, notable):
        return None
    return (
        f"The classes overlap: {profile['N3']:.1%} of rows have a nearest neighbour of another "
        f"class, where shuffled labels would give {guessing:.1%}."
    )


def _a_plane_separates(profile: Profile, notable: float) -> bool:
    """Noise columns mislead neighbours but not a linear model. That fits any very few rows."""
    if profile["T2"] * profile["nr_class"] > 2 / _FEW_ROWS_PER_COLUMN:
        return False
    # With a rare class, never predicting it already makes half as many errors as guessing.
    return _linear_error_bound(profile) < (notable if notable == _NOTABLE_ERROR else notable / 2)


def _non_linear(profile: Profile) -> str | None:
    # With many classes, the pairs' errors and linear discriminant analysis each give a ceiling.
    ceiling = min(_linear_error_bound(profile), 1 - profile.get("linear_discr.mean", 1))
    linear = max(profile["L2"], ceiling)
    if linear < max(profile["N3"] + _CURVED_MARGIN, 1.25 * profile["N3"]):
        return None
    return (
        f"The boundary is not linear: a linear classifier gets about {linear:.0%} of rows wrong, "
        f"the nearest neighbour only {profile['N3']:.0%}."
    )


def _linear_error_bound(profile: Profile) -> float:
    """L2 is a mean over pairs of classes, and a row can be lost in any of its K - 1 pairs."""
    return profile["L2"] * (profile["nr_class"] - 1)


def _imbalance(profile: Profile) -> str | None:
    if profile["C2"] < _IMBALANCED and profile["C1"] < _IMBALANCED / 2:
        return None
    return "The classes are imbalanced, so plain accuracy can hide how the rare ones fare."


def _few_rows(profile: Profile) -> str | None:
    per_column, per_class = 1 / profile["T2"], profile["nr_inst"] / profile["nr_class"]
    if per_column < _FEW_ROWS_PER_COLUMN:
        return f"There are too few rows: {per_column:.2g} for each column or category level."
    if per_class < _FEW_ROWS_PER_CLASS:
        return f"There are too few rows: {per_class:.0f} for each class, on average."
    return None


_CAUSES: dict[str, Callable[[Profile], str | None]] = {
    "overlap": _overlap,
    "non_linear": _non_linear,
    "imbalance": _imbalance,
    "few_rows": _few_rows,
}
