"""One writer of a task at a time, across machines.

MLflow has no locks. So a writer raises a flag, an experiment tag, and goes on only if it then sees
no other. Of two that raise theirs at once, the later to look sees both.

An older server cannot delete such a tag. So a machine's writers reuse a few keys, which a local
lock hands out, and the value names the task.
"""

import os
import platform
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from itertools import count
from secrets import SystemRandom, token_hex
from threading import Event, Thread

import psutil
from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from metacleo.tracking.calls import if_possible, mlflow_calls
from metacleo.tracking.failures import StoreFailure, worded_failures
from metacleo.tracking.store import Store

_PREFIX, _LOWERED = "metacleo.writing.", "-"
_BEAT_SECONDS = 5
_SILENT_SECONDS = 30  # a flag that has not moved for so long was left by a killed writer


@contextmanager
def sole_writer(store: Store, experiment_id: str, task_id: str) -> Iterator[None]:
    with _own_key() as key:
        flag, done = _Flag(store, experiment_id, task_id, key), Event()
        waving = Thread(target=flag.wave_until, args=[done], daemon=True)
        try:
            flag.raise_alone()
            waving.start()
            yield
        finally:
            done.set()
            if waving.is_alive():
                waving.join()
            flag.lower()


@contextmanager
def _own_key() -> Iterator[str]:
    """The first key of this machine and user that no live writer holds."""
    folder = user_cache_path("metacleo") / "writers"
    with ExitStack() as held:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for number in count():
                with suppress(Timeout):
                    held.enter_context(FileLock(folder / str(number), timeout=0))
                    break
            slot = f"{_digest(folder)}-{number}"
        except OSError:  # a home folder that cannot be written
            slot = token_hex(8)
        yield f"{_PREFIX}{_digest(platform.node())}.{slot}"


def _digest(name: object) -> str:
    return sha256(str(name).encode()).hexdigest()[:12]


class _Flag:
    def __init__(self, store: Store, experiment_id: str, task_id: str, key: str) -> None:
        self._client, self._experiment_id = store.client, experiment_id
        self._task_id, self._key = task_id, key
        self._first_seen: dict[tuple[str, str], float] = {}

    def raise_alone(self) -> None:
        self._wave()
        while self._sees_rival():
            self.lower()
            _pause()
            while self._sees_rival():
                _pause()
            self._wave()

    def wave_until(self, done: Event) -> None:
        while not done.wait(_BEAT_SECONDS):
            with suppress(StoreFailure), worded_failures():  # under the writer's own settings
                self._wave()

    def lower(self) -> None:
        self._lower(self._key)

    def _lower(self, key: str) -> None:
        with if_possible():
            try:
                with mlflow_calls():
                    self._client.delete_experiment_tag(self._experiment_id, key)
            except StoreFailure:
                self._client.set_experiment_tag(self._experiment_id, key, _LOWERED)

    def _wave(self) -> None:
        value = f"{self._task_id} {os.getpid()} {token_hex(4)}"
        self._client.set_experiment_tag(self._experiment_id, self._key, value)

    def _sees_rival(self) -> bool:
        tags = self._client.get_experiment(self._experiment_id).tags
        rivals = {
            key: value
            for key, value in tags.items()
            if key.startswith(_PREFIX) and key != self._key
            if value.rsplit(" ", 2)[0] == self._task_id
        }
        abandoned = [key for key, value in rivals.items() if self._is_abandoned(key, value)]
        for key in abandoned:  # seen just now, so hardly raised anew in between
            self._lower(key)
        return len(abandoned) < len(rivals)

    def _is_abandoned(self, key: str, value: str) -> bool:
        """Timed on our own clock, as the writer's may differ."""
        is_here, process = key.startswith(self._key.rpartition(".")[0]), value.split()[-2]
        if is_here and not psutil.pid_exists(int(process)):
            return True
        now = time.monotonic()
        return now - self._first_seen.setdefault((key, value), now) > _SILENT_SECONDS


def _pause() -> None:
    time.sleep(SystemRandom().uniform(0.1, 0.8))
