from itertools import combinations

import pytest

from metacleo.learners.catalogue import learners_for
from metacleo.learners.member import Member
from metacleo.repository.building.tasks import TableSource, build_records
from metacleo.repository.seed import SeedRepository, write_seed
from metacleo.training import validation
from tests.samples import customers

POOL = [Member.middle(name) for name in ("lda", "qda", "knn", "sgd", "gaussian_nb", "lightgbm")]


@pytest.fixture
def source(tmp_path):
    X, y = customers(240)
    X.assign(churn=y).to_csv(tmp_path / "customers.csv", index=False)
    return TableSource(tmp_path / "customers.csv")


def build(source, **options):
    cache = source.data.parent / "cache"
    (built,) = build_records([source], cache=cache, pool=POOL, n_jobs=1, **options)
    return built


def test_a_second_build_comes_from_the_cache(source, monkeypatch):
    first = build(source).record
    monkeypatch.setattr(validation, "fit_fold", None)
    assert build(source).record == first
    assert build(source, known={first.summary.task_id: 240}).record is None
    assert (first.summary.name, first.summary.rows, first.summary.rows_used) == (
        "customers",
        240,
        160,
    )


def test_fitted_models_predict_new_rows_about_as_recorded(source):
    built = build(source, fitted="all")
    for ensemble in built.record.ensembles:
        accuracy = built.models[ensemble.name].score(*customers(1000, seed=1))
        assert accuracy == pytest.approx(ensemble.metrics["accuracy"], abs=0.13)


def test_a_record_survives_the_seed_format(source, tmp_path):
    record = build(source).record
    write_seed([record], tmp_path / "seed")
    stored = SeedRepository(folder=tmp_path / "seed").record(record.summary.task_id)
    summary = record.summary.model_copy(
        update={"sketch": (), "column_sketch": ()}
    )  # no user's table is its version
    assert (stored.summary, stored.ensembles) == (summary, record.ensembles)
    for kept, given in zip(stored.pool.scoring_gram, record.pool.scoring_gram, strict=True):
        assert kept == pytest.approx(given)


def test_an_unreadable_table_is_reported_not_raised(tmp_path):
    assert "absent.csv" in build(TableSource(tmp_path / "absent.csv")).error


def test_the_seed_pool_covers_every_learner():
    pool = SeedRepository().pool_for("classification")
    beside = {"text_svm"}  # a rule plans it
    assert len(set(pool)) >= 40
    assert {member.learner for member in pool} == set(learners_for("classification")) - beside


def test_each_seed_task_has_twelve_ensembles_that_really_differ():
    seed = SeedRepository()
    for task in seed.tasks():
        recipes = [ensemble.recipe for ensemble in seed.ensembles(task.task_id)]
        assert [len(set(r.members)) for r in recipes] == sorted([5, 10, 15, 20] * 3)
        assert len({recipe.fusion for recipe in recipes}) >= (6 if task.classes else 3)
        for a, b in combinations(recipes, 2):
            if len(a.members) == len(b.members):
                assert a.fusion != b.fusion
                shared = len(set(a.members) & set(b.members))
                # The amounts' pool of 20 leaves no room for that among large ensembles.
                assert shared <= 2 * len(a.members) / 3 or (not task.classes and shared > 9)
