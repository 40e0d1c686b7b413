"""Adds a finished suggestion to the repository: no rows, categories or column names."""

from collections.abc import Mapping

from metacleo.ensembles.evidence import Evidence
from metacleo.errors import MetaCLEOError, notice
from metacleo.jobs.inputs import Source
from metacleo.jobs.suggestion import Suggestion
from metacleo.metalearning.building import remembered_record
from metacleo.tracking.repository import MlflowRepository


def remember(
    repository: MlflowRepository,
    data: Source,
    result: Suggestion,
    evidence: Evidence,
    profile: Mapping[str, float],
) -> bool:
    """False if the task was there already. A user who may only read still keeps the result."""
    winner = result.model.ensemble_.recipe
    try:
        return repository.add(
            remembered_record(data, evidence, winner, result.leaderboard, profile)
        )
    except MetaCLEOError as error:
        result.model.warnings_.append(notice("memory", f"The task was not remembered. {error}"))
        return False
