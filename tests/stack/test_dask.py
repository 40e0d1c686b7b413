import os
import sys
from contextlib import contextmanager
from dataclasses import replace
from string import ascii_lowercase
from threading import Thread
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from distributed import Client

from metacleo import MetaCLEOClassifier, MetaCLEORegressor
from metacleo.errors import MetaCLEOError
from metacleo.fitting import fit_table
from metacleo.jobs.reproduce import reproduce
from metacleo.options import Options
from metacleo.repository.building.tasks import TableSource, build_records
from metacleo.repository.seed import SeedRepository
from metacleo.sources.examples import Examples
from tests.cli.commands import customers, refusal
from tests.servers import free_ports, kill, running, wait_until
from tests.stores import work_in

DASK = [sys.executable, "-m", "dask"]
LOCAL_ONLY = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


def outcome(built):
    """Without what depends on the clock."""
    record = built.record
    return built.error or (record.summary, record.ensembles, record.pool.scoring_gram)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler with one lasting worker, and a way to add another for a while."""
    (port,) = free_ports(1)
    address = f"tcp://127.0.0.1:{port}"

    @contextmanager
    def worker(threads=1, **variables):
        home, before = tmp_path_factory.mktemp("worker"), len(client.nthreads())  # has no tables
        words = [*DASK, "worker", address, f"--nthreads={threads}", "--no-nanny", *LOCAL_ONLY]
        environment = os.environ | {"XDG_CACHE_HOME": str(home)} | variables
        with running(words, env=environment, cwd=home) as process:
            client.wait_for_workers(before + 1, 60)
            yield SimpleNamespace(process=process, home=home)
        wait_until(lambda: len(client.nthreads()) == before)

    with (
        running([*DASK, "scheduler", f"--port={port}", *LOCAL_ONLY], port),
        Client(address, set_as_default=False) as client,
        worker(),
    ):
        yield SimpleNamespace(address=address, client=client, worker=worker)


def test_a_cluster_that_loses_a_worker_builds_what_one_machine_does(cluster, tmp_path, monkeypatch):
    work_in(tmp_path, monkeypatch)
    sources = [TableSource(name) for name in ("a.csv", "b.csv", "absent.csv")]
    for seed, name in enumerate(("a.csv", "b.csv")):
        customers(90, seed).to_csv(name, index=False)
    pool = SeedRepository().pool_for("classification")[:12]
    with cluster.worker() as doomed:

        def kill_midway():
            wait_until(lambda: any(doomed.home.rglob("*.npz")))
            kill(doomed.process)

        (killer := Thread(target=kill_midway, daemon=True)).start()
        built = build_records(sources, pool=pool, scheduler=cluster.address)
        remote = {one.source.data: outcome(one) for one in built}
        killer.join()
    assert 0 < len(list(doomed.home.rglob("*.npz"))) < len(pool)
    assert remote == {
        b.source.data: outcome(b) for b in build_records(sources, pool=pool, n_jobs=1)
    }


def test_two_workers_give_the_local_model_even_if_one_is_killed(cluster):
    table = customers(300)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    options = Options(metric="roc_auc", refine_trials=4, n_jobs=1)
    local = fit_table(Examples(X, y, None, {}), options, SeedRepository()).winner
    tables = set()
    with cluster.worker() as doomed:

        def watch(stage, done, total):
            tables.update(key for key in cluster.client.who_has() if "WorkerTable" in key)
            if stage == "Fitting members" and done == 3 and doomed.process.poll() is None:
                counts = cluster.client.run(lambda dask_worker: dask_worker.state.executed_count)
                assert min(counts.values()) > 0
                kill(doomed.process)

        options = replace(options, scheduler=cluster.address)
        remote = fit_table(Examples(X, y, None, {}), options, SeedRepository(), progress=watch)
        assert doomed.process.poll() is not None
    assert len(tables) == 1
    assert remote.winner.summary.plan == local.summary.plan
    assert remote.winner.summary.warnings == local.summary.warnings
    files = remote.winner.to_files()
    assert files["graph.onnx"] == local.to_files()["graph.onnx"]
    assert not any(cluster.address.encode() in content for content in files.values())
    wait_until(lambda: not cluster.client.who_has())


def test_more_workers_give_a_larger_plan_that_one_machine_reproduces(cluster, tmp_path):
    table = customers(150)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    local = MetaCLEOClassifier(n_jobs=1).fit(X, y)
    with cluster.worker(threads=5):
        remote = MetaCLEOClassifier(scheduler=cluster.address, refine_trials=3).fit(X, y)
    assert remote.leaderboard_.members.max() > local.leaderboard_.members.max()
    trials = remote.study_.trials
    assert max(t.datetime_start for t in trials) < min(t.datetime_complete for t in trials)
    remote.save(tmp_path / "model")
    assert reproduce(str(tmp_path / "model"), table).differences == []


def test_texts_and_amounts_are_fitted_as_on_one_machine(cluster):
    rng = np.random.default_rng(0)
    words = rng.choice([f"word{letter}" for letter in ascii_lowercase], (200, 8))
    X = pd.DataFrame({"note": list(map(" ".join, words)), "size": rng.normal(size=200)})
    y = 3 * (words == "worda").sum(axis=1) + X["size"]
    model = MetaCLEORegressor(learners=["text_svm", "ridge"], n_jobs=1)
    local = model.fit(X, y).predict_interval(X)
    assert (
        model.set_params(scheduler=cluster.address).fit(X, y).predict_interval(X) == local
    ).all()


def test_a_worker_of_another_release_is_named(cluster, tmp_path):
    (tmp_path / "metacleo-0.0.1.dist-info").mkdir()
    (tmp_path / "metacleo-0.0.1.dist-info/METADATA").write_text("Name: metacleo\nVersion: 0.0.1\n")
    with (
        cluster.worker(PYTHONPATH=str(tmp_path)),
        pytest.raises(MetaCLEOError, match=r"worker tcp.* has metacleo 0\.0\.1\. Install"),
    ):
        MetaCLEOClassifier(scheduler=cluster.address).fit([[0], [1]] * 10, [0, 1] * 10)


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, monkeypatch):
    work_in(tmp_path, monkeypatch)
    monkeypatch.setattr("metacleo.training.cluster._PATIENCE_SECONDS", 1)
    address = f"127.0.0.1:{free_ports(1)[0]}"
    assert address in refusal("repository", "add", "sklearn:iris", "--scheduler", address)
