"""Names of runs and models. A version made in MLflow's UI shows these, and no tag of ours."""

import re

from metacleo.ensembles.winners.winner import Winner
from metacleo.repository.records import WINNER
from metacleo.runtime.suspects import suspect_notices

LONGEST = 250
_ALARMS = ("SUSPECTED LEAK - ", "NO BETTER THAN GUESSING - ")
_NOT_IN_A_MODELS_NAME = re.compile(r"""[/:.%"']""")


def with_alarm(name: str, winner: Winner) -> str:
    summary = winner.summary
    is_suspect = bool(suspect_notices(summary.warnings, winner.predictor.parser.columns))
    raised = [is_suspect, not winner.score.beats_guessing]
    alarm = next((one for one, is_raised in zip(_ALARMS, raised, strict=True) if is_raised), "")
    return (alarm + name.removeprefix(alarm))[:LONGEST]


def model_name(run_name: str, run_id: str) -> str:
    """With the start of the run's id, since the same table may have been fitted many times."""
    return f"{_NOT_IN_A_MODELS_NAME.sub('_', run_name)[: LONGEST - 10]} [{run_id[:6]}]"


def of_run(name: str, run_id: str) -> str:
    """A child's name. The id comes first, as the UI's lists cut names short."""
    return f"{run_id[:6]} {name}"[:LONGEST]


def ensemble_name(name: str) -> str:
    """Of a past task. It won there, and may well lose here."""
    return "first choice" if name == WINNER else name


def candidate_name(name: str, task: str | None, has_won: bool) -> str:
    whole = f"{ensemble_name(name)} of {task[:80]}" if task else name
    return f"WINNER - {whole}" if has_won else whole
