"""The member pool: every repository task is fitted with the same members."""

from collections.abc import Iterable
from pathlib import Path

import yaml

from metacleo.learners.member import Member


def read_pool(path: Path) -> list[Member]:
    return [Member.model_validate(entry) for entry in yaml.safe_load(path.read_text())]


def write_pool(path: Path, members: Iterable[Member], heading: str) -> None:
    entries = [member.model_dump() for member in members]
    body = yaml.safe_dump(entries, sort_keys=False, default_flow_style=None, width=200)
    path.write_text(f"# {heading}\n{body}")
