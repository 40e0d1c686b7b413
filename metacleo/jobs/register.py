"""The register job: make a run's winner a version in the model registry."""

from metacleo.report.registration import with_version
from metacleo.tracking.calls import if_possible
from metacleo.tracking.models.registry import Version, register_run
from metacleo.tracking.store import Store, existing_store
from metacleo.tracking.suggestions.finding import find_suggestion


def register(run_id: str, name: str, *, promote: bool = False, new_label: bool = False) -> Version:
    """The first version of a name is its champion; a later one is too only if promoted."""
    store = existing_store()
    version = register_run(
        store, find_suggestion(store, run_id), name, promote, new_label=new_label
    )
    add_version_to_report(store, run_id, version)
    return version


def add_version_to_report(store: Store, run_id: str, version: Version) -> None:
    """The registration stands, even if the run is another user's."""
    with if_possible():
        if page := store.read_artifact(store.client.get_run(run_id), "report.html").decode():
            page = with_version(page, version.name, version.version)
            store.client.log_text(run_id, page, "report.html")
