"""Format 1 named a study by its plan, which today's planner would not repeat."""

from collections.abc import Mapping

_PARAMS = ("data", "target", "weight", "metric", "random_state", "stored_rows")
_SOURCE = "metacleo.source_run_id"


def job_of(params: Mapping[str, str], tags: Mapping[str, str]) -> list[str | None]:
    """What a run was asked to do. Its trials only propose members, which are all fitted again."""
    return [*map(params.get, _PARAMS), tags.get(_SOURCE)]
