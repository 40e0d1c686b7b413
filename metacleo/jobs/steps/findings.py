"""What a job finds out about a fit beyond the model itself, for the terminal and the report."""

from dataclasses import replace

import pandas as pd

from metacleo.assessment.gains import gains
from metacleo.assessment.segments import segments
from metacleo.ensembles.fit_diagnostics import FitDiagnostics
from metacleo.report.page import Findings
from metacleo.sources.examples import Sample
from metacleo.training.splitting import Splitter


def findings_of(
    diagnostics: FitDiagnostics, by: pd.DataFrame, unrestricted: float | None, sample: Sample | None
) -> Findings:
    """`by` has the columns of the segments, for all rows that were given."""
    task, places = diagnostics.task, diagnostics.winner_rows
    # A user's metric may not cope with a small group of rows.
    scorer, splitter = replace(diagnostics.scorer, own=None), Splitter.of(task, 0).take(places)
    return Findings(
        gains=gains(diagnostics.outcome, scorer, sample.stands_for if sample else None),
        segments=segments(
            by.iloc[task.positions[places]], diagnostics.winner_outcome, scorer, splitter
        ),
        unrestricted=unrestricted,
    )
