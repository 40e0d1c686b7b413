"""The warning that stays with a model for as long as it is used."""

from collections.abc import Collection, Iterable

from metacleo.errors import Notice, notice


def suspect_notices(warnings: Iterable[Notice], used_columns: Collection[str]) -> list[Notice]:
    """A leak that was certain is left out, so a column that is still used is a suspect."""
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
