"""Markdown for MLflow's descriptions, in which a user's text stays text."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

DESCRIPTION = "mlflow.note.content"  # the tag of a run or a logged model
MOST_CHARACTERS = 4900  # a version's description holds 5,000
_LONGEST_TEXT = 600
_ROOM_FOR_LINKS = 900
# The UI also takes HTML, and makes links of bare addresses and @names, and emoji of :words:.
_ACTIVE = re.compile(
    r"[\\`*\[\]<>&|~#@$¨]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+=]", re.I
)
_LEFT_OUT = "The rest is left out for lack of room."


def text(value: object, longest: int = _LONGEST_TEXT) -> str:
    line = " ".join("".join(c if c.isprintable() else " " for c in str(value)).split())
    line = line if len(line) <= longest else f"{line[:longest]}…"
    return _ACTIVE.sub(lambda found: f"&#{ord(found[0])};", line)


def name(value: object) -> str:
    return text(value, 80)


def words(identifier: str) -> str:
    """One of our own names, such as a metric's."""
    return text(identifier.replace("_", " "))


def figure(value: float) -> str:
    size = abs(value)
    return (
        f"{value:,.0f}" if size >= 1000 else f"{value:.3g}" if 0 < size < 0.01 else f"{value:.3f}"
    )


def run_page(experiment_id: str, run_id: str) -> str:
    return f"#/experiments/{experiment_id}/runs/{run_id}"


def version_page(model: str, version: int) -> str:
    """The UI decodes the name twice."""
    return f"#/models/{quote(model.replace('%', '%25'), safe='')}/versions/{version}"


def link(label: str, page: str | None) -> str:
    """`label` is Markdown already."""
    return f"[{label}]({page})" if page else label


def bullets(title: str, items: Iterable[str]) -> str:
    lines = [f"- {item}" for item in items]
    return "\n".join([f"**{title}**", "", *lines]) if lines else ""


def figures(values: Mapping[str, float]) -> str:
    """By their metrics' names. The UI would draw a table without any space between its cells."""
    return ", ".join(f"{words(metric)} {figure(value)}" for metric, value in values.items())


def page(*blocks: str) -> str:
    """The blocks that are not empty, most important first, cut at the end of a line."""
    whole, room = "\n\n".join(filter(None, blocks)), MOST_CHARACTERS - _ROOM_FOR_LINKS
    if len(whole) <= room:
        return whole
    return f"{whole[:room].rpartition('\n')[0].rstrip()}\n\n{_LEFT_OUT}"
