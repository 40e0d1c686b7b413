"""Named definitions that other packages can add to through entry points."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.metadata import entry_points

from metacleo.errors import unknown_name


class Registry[T]:
    """Our own definitions of one sort, then those of the entry point group `group`."""

    def __init__(self, what: str, group: str, built_in: Mapping[str, T]) -> None:
        self._what = what
        self._group = group
        self._built_in = built_in

    @cached_property
    def _definitions(self) -> dict[str, T]:
        added = {point.name: point.load() for point in entry_points(group=self._group)}
        return {**self._built_in, **added}

    @property
    def added(self) -> list[str]:
        """The names that other packages brought."""
        return sorted(set(self) - set(self._built_in))

    def __getitem__(self, name: str) -> T:
        if name not in self._definitions:
            raise unknown_name(self._what, name, self._definitions)
        return self._definitions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._definitions)
