"""An evaluation's run, and its links to the model that was evaluated."""

import re
from dataclasses import dataclass
from typing import Self

from mlflow.entities import LoggedModelInput, Run
from mlflow.entities.model_registry import ModelVersion

from metacleo.tracking import runs
from metacleo.tracking.calls import if_possible, mlflow_calls
from metacleo.tracking.connection.databricks import version_tag
from metacleo.tracking.models.aliases import resolve
from metacleo.tracking.pages import markdown as md
from metacleo.tracking.pages.linking import link_to, page_of, with_line
from metacleo.tracking.runs import SOURCE_RUN, RunData
from metacleo.tracking.store import Store, existing_store

TRUSTED = "metacleo.trusted"
_NUMBERED = re.compile(r"models:/+([^/]+)/(\d+)")


@dataclass(frozen=True)
class Subject:
    """The model that a URI stands for. An alias may move while it is evaluated."""

    uri: str
    version: ModelVersion | None = None

    @classmethod
    @mlflow_calls()
    def of(cls, model_uri: str) -> Self:
        uri = resolved.uri if (resolved := resolve(model_uri)) else model_uri
        parts = _NUMBERED.fullmatch(uri)
        return cls(
            uri, existing_store().client.get_model_version(*parts.groups()) if parts else None
        )

    @property
    def title(self) -> str:
        return f"{self.version.name} v{self.version.version}" if self.version else self.uri

    def start_data(self, table: str, data: str, source_run_id: str | None) -> RunData:
        tags = {runs.KIND: "evaluation"} | ({SOURCE_RUN: source_run_id} if source_run_id else {})
        return RunData(
            name=f"{self.title} on {table}"[:250],
            tags=tags | ({"metacleo.model_version": self.uri} if self.version else {}),
            params={"model": self.uri, "data": data},
        )

    def link(self, store: Store, run: Run, source_run_id: str | None, is_trusted: bool) -> None:
        """The model may be of another store, or be another user's."""
        client, run_id = store.client, run.info.run_id
        with if_possible():
            outputs = client.get_run(source_run_id).outputs if source_run_id else None
            for model in outputs.model_outputs[:1] if outputs else []:
                client.log_inputs(run_id, models=[LoggedModelInput(model.model_id)])
        if version := self.version:
            tags = {"metacleo.last_evaluation": run_id, TRUSTED: str(is_trusted).lower()}
            with if_possible():
                for key, value in tags.items():
                    client.set_model_version_tag(
                        version.name, version.version, version_tag(key), value
                    )

    def describe(self, store: Store, run: Run, findings: list[str], is_trusted: bool) -> None:
        """`findings` are plain sentences, the verdict first. A version's page gets an alarm too."""
        verdict, *details = map(md.text, findings)
        page = md.version_page(v.name, int(v.version)) if (v := self.version) else None
        report = md.link("The report", f"{page_of(run)}/artifacts/report.html")
        text = md.page(
            f"**{'' if is_trusted else '⚠ '}{verdict}** {' '.join(details)}",
            f"An evaluation of {md.link(md.name(self.title), page)}. {report} has the details.",
        )
        RunData(tags={md.DESCRIPTION: text}).write(store, run)
        if v and not is_trusted:
            alarm = f"**⚠ An evaluation raised an alarm:** {link_to(run)}."
            with if_possible():
                before = store.client.get_model_version(v.name, v.version).description or ""
                longer = with_line(before, alarm, at_top=True)
                store.client.update_model_version(v.name, v.version, longer)
