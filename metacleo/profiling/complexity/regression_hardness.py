"""What the complexity measures of an amount mean, and what makes it hard to predict."""

from collections.abc import Callable, Mapping

PREFIX = "regression."  # in a profile, since the classes' measures have some of the same names
MEANINGS = {
    "columns": {
        "C1": "The best column's rank correlation with the label (higher is easier)",
        "C2": "The mean column's rank correlation with the label (higher is easier)",
        "C3": "Share of rows to remove until one column is strongly correlated",
        "C4": "Share of rows that no column's straight line comes near",
    },
    "linearity": {
        "L1": "A linear model's mean absolute error",
        "L2": "Its mean squared error",
        "L3": "Its error on points between two rows with like labels",
    },
    "smoothness": {
        "S1": "How much the labels of neighbouring rows differ",
        "S2": "How far apart rows with like labels lie",
        "S3": "The nearest neighbour's mean squared error",
        "S4": "Its error on points between two rows with like labels",
    },
    "dimensions": {"T2": "Rows per column (higher is easier)"},
}
HIGHER_IS_EASIER = tuple(PREFIX + name for name in ("C1", "C2", "T2"))
EASY = "Nothing makes this table hard: its label follows the columns, and it has enough rows."


def _noise(profile: Mapping[str, float]) -> str | None:
    left = min(profile[f"{PREFIX}L2"], profile[f"{PREFIX}S3"]) / _variance(profile)
    if left < 0.5:
        return None
    return (
        "The label is noisy: a linear model and the nearest neighbour both leave at least "
        f"{min(left, 1):.0%} of its variance."
    )


def _non_linear(profile: Mapping[str, float]) -> str | None:
    linear, near = (profile[PREFIX + name] / _variance(profile) for name in ("L2", "S3"))
    if linear < max(1.25 * near, 0.05):
        return None
    return (
        f"The label is not linear in the columns: a linear model leaves {linear:.0%} of its "
        f"variance, the nearest neighbour only {near:.0%}."
    )


def _variance(profile: Mapping[str, float]) -> float:
    return max(profile[f"{PREFIX}label_variance"], 1e-300)


def _long_tail(profile: Mapping[str, float]) -> str | None:
    if profile["label_kurtosis"] < 10:
        return None
    return "A few labels lie far from the others, so they decide much of the squared error."


def _few_rows(profile: Mapping[str, float]) -> str | None:
    if (per_column := profile[f"{PREFIX}T2"]) >= 10:
        return None
    return f"There are too few rows: {per_column:.2g} for each column or category level."


CAUSES: dict[str, Callable[[Mapping[str, float]], str | None]] = {
    "noise": _noise,
    "non_linear": _non_linear,
    "long_tail": _long_tail,
    "few_rows": _few_rows,
}
