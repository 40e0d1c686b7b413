"""The warning that a model uses a column which may give the label away."""

from collections.abc import Collection, Iterable

from metacleo.errors import Notice, notice


def suspect_notices(warnings: Iterable[Notice], used_columns: Collection[str]) -> list[Notice]:
    """The fit drops a column that surely leaks, and keeps one that only may."""
    names = [told["column"] for told in warnings if told["kind"] == "leak"]
    return [
        notice(
            "leak",
            f"The model uses column {name!r}, which may give the label away. If that is only "
            "known once the answer is, these predictions are far worse than the model's score.",
            name,
        )
        for name in names
        if name in used_columns
    ]
