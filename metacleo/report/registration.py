"""The place in a report that names its model's registered version."""

import re

from markupsafe import Markup

_REGISTRATION = re.compile(r'<span id="version">.*?</span>', re.DOTALL)


def with_version(page: str, name: str, version: int) -> str:
    """A model is registered only after its report is written."""
    return _REGISTRATION.sub(lambda _: registration(f" · version {version} of {name}"), page, 1)


def registration(text: str) -> Markup:
    return Markup('<span id="version">{}</span>').format(text)
