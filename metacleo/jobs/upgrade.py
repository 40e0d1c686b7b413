"""The upgrade job: rewrites models of an older format in the current one."""

from pathlib import Path

from metacleo.migrations.upgrading import Upgrade, upgrade_path, upgrade_store
from metacleo.options import Progress, no_progress
from metacleo.tracking.store import existing_store


def upgrade(file: Path | str | None = None, *, progress: Progress = no_progress) -> list[Upgrade]:
    """Every older model of MLflow's store, or else a pickled estimator or a model's folder."""
    if file is None:
        return upgrade_store(existing_store(), progress)
    return upgrade_path(Path(file).expanduser())
