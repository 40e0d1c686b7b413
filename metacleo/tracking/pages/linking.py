"""Links from a page to what came of it later. A store that refuses one loses nothing else."""

import json

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion

from metacleo.tracking.calls import if_possible
from metacleo.tracking.pages import markdown as md
from metacleo.tracking.store import Store

_VERSIONS = (
    "mlflow.modelVersions"  # a server sets it, but a store that is reached directly does not
)


def page_of(run: Run) -> str:
    return md.run_page(run.info.experiment_id, run.info.run_id)


def link_to(run: Run) -> str:
    return md.link(md.name(run.info.run_name), page_of(run))


def with_line(description: str, line: str, at_top: bool = False) -> str:
    """What a user has written there stays. A description that is full takes no more."""
    longer = "\n\n".join((line, description) if at_top else (description, line)).strip()
    return longer if line not in description and len(longer) <= md.MOST_CHARACTERS else description


def add_to_run(store: Store, run_id: str, line: str, at_top: bool = False) -> None:
    with if_possible():
        description = store.client.get_run(run_id).data.tags.get(md.DESCRIPTION, "")
        if (longer := with_line(description, line, at_top)) != description:
            store.client.set_tag(run_id, md.DESCRIPTION, longer, synchronous=True)


def describe_version(
    store: Store, version: ModelVersion, model_id: str, declined: str | None
) -> None:
    """Gives a version its model's description, and lets the model and its run name the version.

    `declined` is why it was not promoted as asked.
    """
    name, number = version.name, int(version.version)
    reason = f"**⚠ Not promoted:** {md.text(declined)}." if declined else ""
    with if_possible():
        tags = store.client.get_logged_model(model_id).tags
        text = with_line(version.description or tags.get(md.DESCRIPTION, ""), reason, at_top=True)
        if text and text != version.description:
            store.client.update_model_version(name, str(number), text)
        known = json.loads(tags.get(_VERSIONS, "[]"))
        if not any((one["name"], int(one["version"])) == (name, number) for one in known):
            known.append({"name": name, "version": number})
            store.client.set_logged_model_tags(model_id, {_VERSIONS: json.dumps(known)})
    page = md.link(f"version {number} of {md.name(name)}", md.version_page(name, number))
    add_to_run(store, str(version.run_id), f"Registered as {page}.")
    if reason:
        add_to_run(store, str(version.run_id), reason, at_top=True)
