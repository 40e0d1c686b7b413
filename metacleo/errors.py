"""What metacleo tells a user when something is wrong or worth knowing."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, TypedDict

_URI_SETTING = re.compile(r"(MLFLOW|AWS|OPENML)_\w*(URI|URL)\w*")
_NO_LOGIN = r"(?!(?:models|runs|file|sqlite):)"  # their @ belongs to an alias or a path
_WHOLE_LOGIN = re.compile(  # after a scheme, or in place of one
    rf"^{_NO_LOGIN}(?:(\s*[\w+.-]{{2,}}:/+)(?:[^/]*:.*|[^/]*)|[^/:\\]{{2,}}:(?!/).*)@", re.DOTALL
)
_QUOTED_URI = re.compile(r"""(?<=(['"]))[\w+.-]{2,}:\S(?:(?!\1).)*(?=\1)""")
_LOGIN = re.compile(r"(?<=://)(?:[^/\s]*:\S*@|[^/\s]*@)")
_BARE_LOGIN = re.compile(rf"(?<![\w.+-]){_NO_LOGIN}[\w.%+-]{{2,}}:(?![/\\])\S+@(?=[\w\[])")
_HARMLESS = "host|port|timeout|sslmode|driver|charset|mode|uri|versionId|max_results"
_SETTING = re.compile(rf"([?&](?!(?:{_HARMLESS})=)[\w.%-]+=)[^&\s'\"]+")
_KEY = re.compile(r"((?:api_key|password|pwd|token|secret|signature)=)[^&;\s'\"]+", re.IGNORECASE)
_EXAMPLE = " For example: "


def without_secrets(text: str) -> str:
    """`text` without the login or the keys of any URI in it, however that is spelled."""
    for name, value in os.environ.items():  # these URIs are known whole, so any password is found
        if _URI_SETTING.fullmatch(name) and value in text and (":" in value or "@" in value):
            text = text.replace(value, public_uri(value))
    text = _QUOTED_URI.sub(lambda quoted: public_uri(quoted[0]), text)
    return _without_keys(_BARE_LOGIN.sub("", _LOGIN.sub("", text)))


def public_uri(uri: str) -> str:
    """Of a text that is one whole URI, whose password may hold any character."""
    return _without_keys(_WHOLE_LOGIN.sub(r"\1", uri))


def _without_keys(text: str) -> str:
    return _KEY.sub(r"\1...", _SETTING.sub(r"\1...", text))


class MetaCLEOError(ValueError):
    """A mistake in the input. The message names the cause and the way out."""

    def __init__(self, message: str) -> None:
        super().__init__(without_secrets(message))


class ReadingWarning(UserWarning):
    """Names a guess that was made about a file, and the option that overrides it."""


class Notice(TypedDict):
    """One entry of `warnings_`."""

    kind: str
    column: str | None
    message: str


def notice(kind: str, message: str, column: str | None = None) -> Notice:
    return Notice(kind=kind, column=column, message=message)


def with_cell(told: Notice, citation: str) -> Notice:
    """The notice with a last sentence that quotes a cell, for the user's eyes only."""
    return notice(told["kind"], f"{told['message']}{_EXAMPLE}{citation}.", told["column"])


def without_cell(told: Notice) -> Notice:
    """The notice as it may be stored."""
    return notice(told["kind"], told["message"].partition(_EXAMPLE)[0], told["column"])


def unknown_name(what: str, name: object, known: Iterable[object]) -> MetaCLEOError:
    """The error for a name that is not among `known`, pointing at the closest one."""
    by_folded = {str(candidate).casefold(): candidate for candidate in known}
    closest = get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0)
    hint = f" The closest is {by_folded[closest[0]]!r}." if closest else ""
    return MetaCLEOError(f"There is no {what} {name!r}.{hint}")


def listed(values: Sequence[object], counts: Mapping[Any, int] | None = None) -> str:
    """The first few, quoted, and each with its count if those are given."""
    shown = (f"{value!r} ({counts[value]:,})" if counts else repr(value) for value in values[:10])
    return ", ".join(shown) + " and more" * (len(values) > 10)
