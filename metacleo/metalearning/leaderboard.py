"""A search's outcome as tables."""

import pandas as pd

from metacleo.ensembles.selection import Trial
from metacleo.metalearning.similarity import Neighbor
from metacleo.metalearning.strategies import Candidate
from metacleo.training.metrics import Scorer


def leaderboard(standings: list[tuple[Candidate, Trial]], scorer: Scorer) -> pd.DataFrame:
    """One row per candidate, the winner first."""
    table = pd.DataFrame(
        {
            "candidate": candidate.name,
            "winner": place == 0,
            "fusion": candidate.recipe.fusion,
            "members": candidate.members,
            "fitted_members": len(candidate.recipe.members),
            "score": scorer(trial.outcome),
            **trial.metrics,
        }
        for place, (candidate, trial) in enumerate(standings)
    )
    origins = [(candidate.task, candidate.run_id) for candidate, _ in standings]
    return table.join(pd.DataFrame(origins, columns=["task", "run_id"], dtype=object))


def neighbor_table(neighbors: list[Neighbor]) -> pd.DataFrame:
    rows = [(n.task.name, n.task.task_id, n.distance, n.reason) for n in neighbors]
    return pd.DataFrame(rows, columns=["task", "task_id", "distance", "reason"])
