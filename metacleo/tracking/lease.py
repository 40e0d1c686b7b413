"""One writer of a task at a time, across machines.

MLflow has no locks. So a writer raises a flag, an experiment tag, and goes on only if it then sees
no other. Of two that raise theirs at once, the later to look sees both.
"""

import os
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from secrets import SystemRandom, token_hex
from threading import Event, Thread

import psutil

from metacleo.tracking.calls import if_possible
from metacleo.tracking.failures import StoreFailure, worded_failures
from metacleo.tracking.store import Store

_BEAT_SECONDS = 5
_SILENT_SECONDS = 30  # a flag that has not moved for so long was left by a killed writer


@contextmanager
def sole_writer(store: Store, experiment_id: str, task_id: str) -> Iterator[None]:
    flag, done = _Flag(store, experiment_id, task_id), Event()
    waving = Thread(target=flag.wave_until, args=[done], daemon=True)
    try:
        flag.raise_alone()
        waving.start()
        yield
    finally:
        done.set()
        if waving.is_alive():
            waving.join()
        flag.lower(flag.key)


class _Flag:
    def __init__(self, store: Store, experiment_id: str, task_id: str) -> None:
        self._client, self._experiment_id = store.client, experiment_id
        self._prefix = f"metacleo.writing.{task_id}."
        self._of_this_machine = (
            f"{self._prefix}{sha256(platform.node().encode()).hexdigest()[:12]}."
        )
        self.key = f"{self._of_this_machine}{os.getpid()}.{token_hex(4)}"
        self._first_seen: dict[tuple[str, str], float] = {}

    def raise_alone(self) -> None:
        self._wave()
        while self._sees_rival():
            self.lower(self.key)
            _pause()
            while self._sees_rival():
                _pause()
            self._wave()

    def wave_until(self, done: Event) -> None:
        while not done.wait(_BEAT_SECONDS):
            with suppress(StoreFailure), worded_failures():  # under the writer's own settings
                self._wave()

    def lower(self, key: str) -> None:
        with if_possible():
            self._client.delete_experiment_tag(self._experiment_id, key)

    def _wave(self) -> None:
        self._client.set_experiment_tag(self._experiment_id, self.key, token_hex(4))

    def _sees_rival(self) -> bool:
        tags = self._client.get_experiment(self._experiment_id).tags
        rivals = [key for key in tags if key.startswith(self._prefix) and key != self.key]
        abandoned = [key for key in rivals if self._is_abandoned(key, tags[key])]
        for key in abandoned:
            self.lower(key)
        return rivals != abandoned

    def _is_abandoned(self, key: str, value: str) -> bool:
        """Timed on our own clock, as the writer's may differ."""
        process = key.removeprefix(self._of_this_machine).partition(".")[0]
        if process.isdecimal() and not psutil.pid_exists(int(process)):
            return True
        now = time.monotonic()
        return now - self._first_seen.setdefault((key, value), now) > _SILENT_SECONDS


def _pause() -> None:
    time.sleep(SystemRandom().uniform(0.1, 0.8))
