"""Keeps the many small fits inside metacleo out of a user's MLflow autologging."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

_lock, _paused = Lock(), ExitStack()
_users = 0  # MLflow's switch is global and does not nest, so the last user turns it back


@contextmanager
def without_autologging() -> Iterator[None]:
    global _users
    with _lock:
        # Autologging can only be on if MLflow is loaded, and loading it would take seconds.
        if not _users and (loaded := sys.modules.get("mlflow.utils.autologging_utils")):
            _paused.enter_context(loaded.disable_autologging())
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _paused.close()
