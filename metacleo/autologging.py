"""Keeps the many small fits inside metacleo out of a user's MLflow autologging."""

import sys
from contextlib import AbstractContextManager, nullcontext

from metacleo.switches import SharedSwitch


def _paused() -> AbstractContextManager[None]:
    # Autologging can only be on if MLflow is loaded, and loading it would take seconds.
    # Private: the public `autolog(disable=True)` overwrites the user's settings for good.
    loaded = sys.modules.get("mlflow.utils.autologging_utils")
    return loaded.disable_autologging() if loaded else nullcontext()


without_autologging = SharedSwitch(_paused)  # MLflow's own switch does not nest
