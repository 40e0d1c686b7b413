"""One writer of a task or of a registered model at a time, across machines.

MLflow has no locks. So a writer raises a flag, which is a tag, and goes on only if it then sees
no other. Of two that raise theirs at once, the later to look sees both.

An older server cannot delete such a tag. So a machine's writers reuse a few keys, which a local
lock hands out, and the value names the task.
"""

import os
import platform
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from itertools import count
from secrets import SystemRandom, token_hex
from threading import Event, Thread

import psutil
from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from metacleo.tracking.calls import if_possible, mlflow_calls
from metacleo.tracking.connection.databricks import version_tag
from metacleo.tracking.failures import StoreFailure, worded_failures
from metacleo.tracking.store import Store

_PREFIX, _LOWERED = "metacleo.writing.", "-"
_BEAT_SECONDS = 5
_SILENT_SECONDS = 30  # a flag that has not moved for so long was left by a killed writer


@dataclass(frozen=True)
class _Tags:
    """Those of whatever carries the flags."""

    prefix: str
    read: Callable[[], Mapping[str, str]]
    set: Callable[[str, str], None]
    delete: Callable[[str], None]


def sole_writer(store: Store, experiment_id: str, task_id: str) -> AbstractContextManager[None]:
    client = store.client
    tags = _Tags(
        _PREFIX,
        lambda: client.get_experiment(experiment_id).tags,
        partial(client.set_experiment_tag, experiment_id),
        partial(client.delete_experiment_tag, experiment_id),
    )
    return _alone(tags, task_id)


def sole_registrar(store: Store, name: str) -> AbstractContextManager[None]:
    client = store.client
    tags = _Tags(
        version_tag(_PREFIX),
        lambda: client.get_registered_model(name).tags,
        partial(client.set_registered_model_tag, name),
        partial(client.delete_registered_model_tag, name),
    )
    return _alone(tags, "versions")


@contextmanager
def _alone(tags: _Tags, subject: str) -> Iterator[None]:
    with _own_key() as key:
        flag, done = _Flag(tags, subject, tags.prefix + key), Event()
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
            slot = f"{_digest(folder)}{number}"
        except OSError:  # a home folder that cannot be written
            slot = token_hex(8)
        yield f"{_digest(platform.node())}_{slot}"


def _digest(name: object) -> str:
    return sha256(str(name).encode()).hexdigest()[:12]


class _Flag:
    def __init__(self, tags: _Tags, subject: str, key: str) -> None:
        self._tags, self._subject, self._key = tags, subject, key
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
                    self._tags.delete(key)
            except StoreFailure:
                self._tags.set(key, _LOWERED)

    def _wave(self) -> None:
        value = f"{self._subject} {os.getpid()} {token_hex(4)}"
        self._tags.set(self._key, value)

    def _sees_rival(self) -> bool:
        tags = self._tags.read()
        rivals = {
            key: value
            for key, value in tags.items()
            if key.startswith(self._tags.prefix) and key != self._key
            if value.rsplit(" ", 2)[0] == self._subject
        }
        abandoned = [key for key, value in rivals.items() if self._is_abandoned(key, value)]
        for key in abandoned:  # seen just now, so hardly raised anew in between
            self._lower(key)
        return len(abandoned) < len(rivals)

    def _is_abandoned(self, key: str, value: str) -> bool:
        """Timed on our own clock, as the writer's may differ."""
        is_here, process = key.startswith(self._key.rpartition("_")[0]), value.split()[-2]
        if is_here and not psutil.pid_exists(int(process)):
            return True
        now = time.monotonic()
        return now - self._first_seen.setdefault((key, value), now) > _SILENT_SECONDS


def _pause() -> None:
    time.sleep(SystemRandom().uniform(0.1, 0.8))
