"""Members' results, from a fit into the store and from there to the planner."""

import json
from pathlib import Path

import numpy as np
import pytest

from metacleo import MetaCLEOClassifier
from metacleo.jobs.suggest import suggest
from metacleo.metalearning.planning.guiding_tasks import NewTask
from metacleo.metalearning.planning.past_results import PastResults
from metacleo.repository.seed import SeedRepository
from metacleo.tracking.failures import StoreFailure
from metacleo.tracking.past_tasks.repository import MlflowRepository, open_repository
from metacleo.tracking.store import Store
from tests.samples import customers
from tests.servers import free_ports
from tests.stores import SmallSeed, runs_of

SEED = SeedRepository()
FIRST = SmallSeed().record(SEED.tasks()[0].task_id)


def guides(repository):
    return [task.task_id for task in PastResults.of(repository).tasks]


def test_the_plan_rests_on_what_the_store_holds(store):
    repository, cold = open_repository(), PastResults.of(SEED)
    repository.add(FIRST)
    for _ in ("downloaded", "cached"):
        imported = PastResults.of(open_repository())
        assert imported.tasks == cold.tasks
        for name in ("shapes", "selection_gram", "scoring_gram", "fit_seconds"):
            np.testing.assert_array_equal(getattr(imported, name), getattr(cold, name))

    own = FIRST.summary.model_copy(update={"task_id": "ab12"})
    slow = FIRST.pool.model_copy(
        update={"fit_seconds": [7.0] * len(SEED.pool_for("classification"))}
    )
    repository.add(FIRST.model_copy(update={"summary": own, "pool": slow}))
    assert guides(repository) == [*guides(SEED), "ab12"]
    assert set(PastResults.of(repository).fit_seconds[-1]) == {7}

    store.client.delete_run(runs_of(store, "task")[0].info.run_id)
    assert guides(repository) == guides(SEED)
    repository.forget(SEED.tasks()[1].task_id)
    assert set(guides(SEED)) - set(guides(repository)) == {SEED.tasks()[1].task_id}
    assert not repository.notices


def test_damaged_results_are_skipped_and_named(store, tmp_path):
    open_repository().add(FIRST)
    (run,), (path,) = runs_of(store, "task"), tmp_path.rglob("pool.json")
    sound, size = json.loads(path.read_text()), len(SEED.pool_for("classification"))
    edits = [
        {"rounds": [1]},
        {"fit_seconds": [-1] * size},
        {"shape": {"rows": 5}},
        {"shape": sound["shape"] | {"rows": 0}},
        {"selection_gram": (1 - np.eye(size)).tolist()},
        {"selection_gram": [[0.1]] * size},
        {"selection_gram": [[0.1], *sound["selection_gram"][1:]]},
        {"scoring_gram": np.full((size, size), np.nan).tolist()},
        {"from_the_future": 1},
    ]
    for text in ["{", None, *(json.dumps(sound | edit) for edit in edits)]:
        path.unlink() if text is None else path.write_text(text)
        assert guides(repository := open_repository()) == guides(SEED)[1:]
        assert [run.info.run_id in told["message"] for told in repository.notices] == [True]

    path.write_text(json.dumps(sound))
    assert guides(open_repository()) == guides(SEED)
    (cache,) = tmp_path.rglob("*-results.arrow")
    cache.write_bytes(cache.read_bytes()[:-99])
    assert guides(open_repository()) == guides(SEED)


def test_a_remembered_fit_guides_its_relatives_that_are_validated_alike(store):
    X, y = customers(200)
    X.assign(left=y).to_csv("first.csv", index=False)
    model = suggest("first.csv", "left", {"n_jobs": 1, "time": None}).model
    repository = open_repository()
    record = repository.record(first := repository.tasks()[-1])
    assert (first.format_version, first.validation) == (2, "shuffled")
    (recombined,) = model.leaderboard_.query("candidate == 'recombined'").itertuples()
    assert record.pool.revisions == [1] * recombined.members
    assert np.mean(record.pool.selection_gram) == pytest.approx(recombined.brier, rel=0.25)

    past = PastResults.of(repository, NewTask(column_sketch=first.column_sketch))
    assert (past.fits.results.tasks, past.relatives) == ([first], {first.task_id})
    measured = {past.pool[place].name for place in np.flatnonzero(past.fits.measured[0])}
    assert measured == {member.name for member in record.pool.members} & {m.name for m in past.pool}
    for unlike in (NewTask(validation="forward"), NewTask(first.task_id)):
        assert PastResults.of(repository, unlike).fits is None


def scored(repository):
    model = MetaCLEOClassifier(repository=repository, n_jobs=1).fit(*customers(100))
    told = [one["message"] for one in model.warnings_ if one["kind"] == "repository"]
    return model.score_, told


@pytest.mark.parametrize("tasks", [0, 1])
def test_the_seed_makes_up_for_an_all_but_empty_repository(store, tasks):
    repository = MlflowRepository(store, "few", SeedRepository({t.family for t in SEED.tasks()}))
    for record in [FIRST][:tasks]:
        repository.add(record)
    score, (told,) = scored(repository)
    assert "fewer than 20" in told
    assert score == pytest.approx(scored(None)[0], abs=0.03)


def test_the_seed_stands_in_for_a_server_that_is_down(store):
    dead = f"http://ann:secret@127.0.0.1:{free_ports(1)[0]}"
    score, (told,) = scored(dead)
    assert score == scored(None)[0]
    assert "does not answer" in told and "secret" not in told

    X, y = customers(100)
    X.assign(left=y).to_csv("table.csv", index=False)
    result = suggest("table.csv", "left", {"repository": dead, "n_jobs": 1})
    assert result.model_uri and not result.remembered
    assert not list(Path().glob("metacleo-*"))


def test_the_seed_stands_in_when_the_files_cannot_be_read(store, monkeypatch):
    def outage(*_):
        raise StoreFailure("The bucket is down.")

    open_repository().add(FIRST)
    monkeypatch.setattr(Store, "read_file", outage)
    score, (told,) = scored(store.uri)
    assert score == scored(None)[0]
    assert "bucket is down" in told
