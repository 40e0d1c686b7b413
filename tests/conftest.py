import gc
import os

import pytest
from hypothesis import settings

# Set before MLflow is imported, and inherited by subprocesses: no test may try an outside host.
os.environ.update(
    MLFLOW_DISABLE_TELEMETRY="true",
    ORT_DISABLE_TELEMETRY="1",
    MLFLOW_MODEL_CATALOG_URI="",
    AWS_EC2_METADATA_DISABLED="true",
)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

gc.set_threshold(100_000)  # as the commands do: importing makes a million lasting objects


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs a file, or all that needs the team's servers. The slow tests start first."""
    items.sort(key=lambda one: ("stack" not in one.fixturenames, one.path.parent.name != "stack"))
    for item in items:
        group = "stack" if "stack" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
