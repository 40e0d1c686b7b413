"""What a job asks to have fitted, and what is logged of that fit alone."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from metacleo.ensembles.winners.summary import Setup
from metacleo.errors import MetaCLEOError, notice
from metacleo.fitting import FitResult, Start, setup_of
from metacleo.jobs.output_options import OutputOptions
from metacleo.jobs.steps.comparison import Comparison
from metacleo.loading import load_winner
from metacleo.options import Options
from metacleo.sources.examples import Examples
from metacleo.sources.locations import Data, described
from metacleo.tracking.models.labels import Label
from metacleo.tracking.models.registry import champion_of, check_label
from metacleo.tracking.runs import RunData
from metacleo.tracking.store import Store
from metacleo.tracking.suggestions.pending_run import (
    PendingRun,
    candidate_data,
    result_data,
    start_data,
)
from metacleo.tracking.suggestions.provenance import with_provenance
from metacleo.tracking.suggestions.trials import RunJournal

_NO_REPORT = notice(
    "report", "The job ended before its report, so the run has none and the task is not remembered."
)
_NO_REVIEW = "the job ended before it was compared"


@dataclass(frozen=True)
class Fitting:
    data: Data
    training: Examples
    options: Options
    read_options: dict[str, Any]
    start: Start = field(default_factory=Start)
    parent_run_id: str | None = None  # whose winner it starts from
    test: Examples | None = None
    champion: int | None = None  # the version that `review` compares with, or 0
    window: dict[str, Any] = field(default_factory=dict)  # as the setup has it
    retrains: str | None = None  # the digest of the table that the recipe comes from
    by: list[str] = field(default_factory=list)  # the columns of the segments

    def setup(self) -> Setup:
        setup = setup_of(self.training, self.options)
        return setup.model_copy(update={"read_options": self.read_options, **self.window})

    @cached_property
    def start_data(self) -> RunData:
        title, data = self.training.title, described(self.data)
        return with_provenance(start_data(title, data, self.setup(), self.parent_run_id), self.data)


def champion_to_replace(store: Store, fitting: Fitting, outputs: OutputOptions) -> int | None:
    """Its version, or 0 if there is none. A model of another label is refused before the fit."""
    if not outputs.register:
        return None
    if not outputs.new_label:
        check_label(store, outputs.register, Label(name=fitting.setup().target))
    if fitting.champion is not None:
        return fitting.champion
    return int(champion.version) if (champion := champion_of(store, outputs.register)) else 0


def objection_of_champion(fitting: Fitting, fit: FitResult, champion_uri: str) -> str | None:
    rival = "the champion that was promoted in the meantime"
    try:
        return Comparison.of(load_winner(champion_uri), fitting.training, fit).objection(rival)
    except MetaCLEOError:
        return f"it cannot be compared with {rival}"


def pending_run(
    fitting: Fitting,
    outputs: OutputOptions,
    fit: FitResult,
    journal: RunJournal,
    awaits_review: bool,
) -> PendingRun:
    """As much as can be logged of the fit alone."""
    diagnostics = fit.diagnostics
    candidates = [
        candidate_data(row, diagnostics.recipes[row["candidate"]])
        for row in fit.winner.summary.leaderboard
    ]
    return PendingRun(
        experiment=outputs.experiment,
        data=described(fitting.data),
        start=fitting.start_data,
        result=result_data(fit, {}, None),
        profile=diagnostics.profile,
        children=candidates + journal.unwritten,
        register_as=None if diagnostics.task.suspects else outputs.register,
        promote=outputs.promote,
        objection=_NO_REVIEW if awaits_review else None,
        champion=fitting.champion,
        new_label=outputs.new_label,
        task=None,
        repository_experiment=outputs.repository_experiment,
        left_out=[_NO_REPORT],
    )
