import sys
from secrets import token_hex

import pytest

from metacleo.repository.exchange import write_export
from tests.stack.native import DOCKER, native_stack
from tests.stores import SmallSeed, work_in


@pytest.fixture(scope="session")
def stack():
    """With three seed tasks, the members ann and bob, and rita, who may only read."""
    with native_stack() as stack:
        seed = SmallSeed()
        write_export([seed.record(task.task_id) for task in seed.tasks()], stack.folder / "seed")
        cache = {"XDG_CACHE_HOME": str(stack.folder / "cache")}
        stack.as_admin("sh", DOCKER / "seed.sh", "seed", **cache)
        for name, *options in (["ann"], ["bob"], ["rita", "--read-only"]):
            stack.secrets[name] = token_hex(10)
            add = [sys.executable, DOCKER / "team.py", "add", name, *options]
            stack.as_admin(*add, NEW_PASSWORD=stack.secrets[name])
        yield stack


@pytest.fixture
def become(stack, tmp_path, monkeypatch):
    """Moves to a user's own folder and cache, with that login and no keys but those given."""

    def become(name, **settings):
        (tmp_path / name).mkdir(exist_ok=True)
        work_in(tmp_path / name, monkeypatch)
        for key in stack.s3:
            monkeypatch.delenv(key, raising=False)
        for key, value in (stack.login(name) | settings).items():
            monkeypatch.setenv(key, value)

    return become
