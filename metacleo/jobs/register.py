"""The register job: make a run's winner a version in the model registry."""

from metacleo.jobs.findings import add_version_to_report
from metacleo.tracking.models.registry import Version, register_run
from metacleo.tracking.store import existing_store
from metacleo.tracking.suggestions.suggestion_run import find_suggestion


def register(run_id: str, name: str, *, promote: bool = False, new_label: bool = False) -> Version:
    """The first version of a name is its champion; a later one is too only if promoted."""
    store = existing_store()
    version = register_run(
        store, find_suggestion(store, run_id), name, promote, new_label=new_label
    )
    add_version_to_report(store, run_id, version)
    return version
