import os
import sys
from contextlib import ExitStack
from threading import Thread

from distributed import Client

from metacleo.repository.building.tasks import TableSource, build_records
from metacleo.repository.seed import SeedRepository
from tests.cli.commands import customers, refusal
from tests.servers import free_ports, kill, running, wait_until
from tests.stores import work_in

DASK = [sys.executable, "-m", "dask"]


def outcome(built):
    """Without what depends on the clock."""
    record = built.record
    return built.error or (record.summary, record.ensembles, record.pool.scoring_gram)


def test_a_cluster_that_loses_a_worker_builds_what_one_machine_does(tmp_path, monkeypatch):
    work_in(tmp_path, monkeypatch)
    sources = [TableSource(name) for name in ("a.csv", "b.csv", "absent.csv", "c.csv")]
    for seed, name in enumerate(("a.csv", "b.csv", "c.csv")):
        customers(90, seed).to_csv(name, index=False)
    pool, (port,) = SeedRepository().pool_for("classification")[:12], free_ports(1)
    address, local_only = (
        f"tcp://127.0.0.1:{port}",
        ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"],
    )
    with ExitStack() as started:
        started.enter_context(running([*DASK, "scheduler", f"--port={port}", *local_only], port))
        workers = []
        for home in (tmp_path / "doomed", tmp_path / "lasting"):  # neither has the tables
            home.mkdir()
            words = [*DASK, "worker", address, "--nthreads=1", "--no-nanny", *local_only]
            environment = os.environ | {"XDG_CACHE_HOME": str(home)}
            workers.append(started.enter_context(running(words, env=environment, cwd=home)))
        with Client(address) as client:
            client.wait_for_workers(2, 60)

        def kill_midway():
            wait_until(lambda: any((tmp_path / "doomed").rglob("*.npz")))
            kill(workers[0])

        (killer := Thread(target=kill_midway, daemon=True)).start()
        remote = {
            b.source.data: outcome(b) for b in build_records(sources, pool=pool, scheduler=address)
        }
        killer.join()
    assert 0 < len(list((tmp_path / "doomed").rglob("*.npz"))) < len(pool)
    assert remote == {
        b.source.data: outcome(b) for b in build_records(sources, pool=pool, n_jobs=1)
    }


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, monkeypatch):
    work_in(tmp_path, monkeypatch)
    monkeypatch.setattr("metacleo.repository.building.build_backend._PATIENCE_SECONDS", 1)
    address = f"127.0.0.1:{free_ports(1)[0]}"
    assert address in refusal("repository", "add", "sklearn:iris", "--scheduler", address)
