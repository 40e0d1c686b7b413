"""What remembered fits, which have results for only some members, do to a plan."""

from dataclasses import replace

import numpy as np
import pytest

from metacleo.checks.sketch import column_sketch
from metacleo.learners.member import Member
from metacleo.metalearning.planning.costs import CostModel
from metacleo.metalearning.planning.gains import expected_gains
from metacleo.metalearning.planning.guiding_tasks import NewTask, guiding_tasks
from metacleo.metalearning.planning.past_results import PastResults
from metacleo.metalearning.planning.task_model import Observed, Outline, TaskModel
from metacleo.repository.catalogue import Catalogue
from metacleo.repository.records import PoolResults
from metacleo.repository.seed import SeedRepository
from metacleo.repository.task_results import TaskResults

SEED = SeedRepository()
COLD = PastResults.of(SEED)
TASKS = SEED.results(SEED.catalogue().of_kind("classification"))
OWN = next(one for one in TASKS if one.task.name == "credit-g")
OTHERS = [one for one in TASKS if one.task.family != OWN.task.family]
LEARNERS = [member.learner for member in SEED.pool_for("classification")]
FIRST = [LEARNERS.index(name) for name in ("lightgbm", "logistic_regression", "extra_trees")]
QDA, MLP = LEARNERS.index("qda"), LEARNERS.index("mlp")
COLUMNS = column_sketch(["debt", "calls", "spend", "visits", "tenure"])


def remembered(last, *, like=OWN, error=0.6, seconds=1.0, revision=1):
    """A fit of the first members and the `last`, whose residuals are `error` times the first's."""
    places = [*FIRST, FIRST[0]]
    scale = np.array([1, 1, 1, error])
    results = PoolResults(
        members=[*(SEED.pool_for("classification")[place] for place in FIRST), last],
        revisions=[1, 1, 1, revision],
        shape=like.shape._asdict(),
        rounds=like.values[1, places].tolist(),
        fit_seconds=(like.values[2, places] * [1, 1, 1, seconds]).tolist(),
        selection_gram=(like.grams[0][np.ix_(places, places)] * np.outer(scale, scale)).tolist(),
    )
    return TaskResults.of(OWN.task.model_copy(update={"task_id": "ab12"}), results)


def foreseen(fits, related=True):
    """Each member's gain and seconds on `OWN`, after its first members."""
    past = PastResults.combined(
        OTHERS + fits,
        dict(zip(SEED.keys("classification"), SEED.pool_for("classification"), strict=True)),
    )
    past = replace(past, relatives=frozenset(["ab12"] * related))
    observed = Observed(FIRST, OWN.grams[0][np.ix_(FIRST, FIRST)], OWN.values[1, FIRST])
    model = TaskModel(past, Outline.of(past, OWN.shape, OWN.task.profile), observed)
    return expected_gains(past, model, FIRST), CostModel(past, OWN.shape, model).predict()[0], past


def test_a_member_that_won_on_a_related_table_comes_next_and_unfitted_ones_stay_as_they_were():
    cold, warm = foreseen([])[0], foreseen([remembered(SEED.pool_for("classification")[QDA])])[0]
    assert cold.argmax() != QDA == warm.argmax()
    others = np.setdiff1d(np.arange(len(cold)), [*FIRST, QDA])
    np.testing.assert_allclose(warm[others], cold[others], rtol=1e-4)
    assert (
        cold[QDA]
        < foreseen([remembered(SEED.pool_for("classification")[QDA])], related=False)[0][QDA]
        < warm[QDA]
    )


def test_the_table_outvotes_relatives_that_behave_otherwise():
    easy = min(
        OTHERS, key=lambda one: one.grams[0][FIRST[0], FIRST[0]] / one.grams[0][FIRST[1], FIRST[1]]
    )
    alike, unlike = (
        foreseen([remembered(SEED.pool_for("classification")[QDA], like=one)] * 9)[0]
        for one in (OWN, easy)
    )
    assert unlike[QDA] < alike[QDA] / 10


def test_a_cost_is_learned_whatever_the_machines_speed():
    slow = remembered(SEED.pool_for("classification")[MLP], seconds=300)
    slower_machine = replace(slow, values=slow.values * np.array([[1], [1], [9], [1], [1]]))
    cold, warm, again = (foreseen(fits)[1] for fits in ([], [slow] * 3, [slower_machine] * 3))
    assert warm[MLP] > 2 * cold[MLP]
    np.testing.assert_allclose(warm, again, rtol=0.02)


def test_results_of_another_revision_do_not_count():
    gains, _, past = foreseen([remembered(SEED.pool_for("classification")[QDA], revision=2)])
    assert not past.fits.measured[0, QDA]
    assert gains[QDA] == pytest.approx(foreseen([])[0][QDA], rel=1e-4)


def test_the_seed_has_results_for_todays_revision_of_every_member():
    assert COLD.pool == SEED.pool_for("classification")


def test_another_packages_learner_is_tried_until_its_worth_and_cost_are_known(monkeypatch):
    added = Member.middle("decision_tree")
    assert foreseen([remembered(added)])[2].pool == SEED.pool_for(
        "classification"
    )  # where it is not installed
    monkeypatch.setattr(
        "metacleo.metalearning.planning.past_results.added_members", lambda task: [added]
    )
    assert foreseen([remembered(added)] * 4)[2].untried == [added]
    gains, seconds, past = foreseen([remembered(added, seconds=50)] * 5)
    assert (past.pool[gains.argmax()], past.untried) == (added, [])
    assert seconds[-1] == pytest.approx(50 * OWN.values[2, FIRST[0]], rel=0.6)
    for part in past.parts:
        assert np.linalg.eigvalsh(part.selection_gram.astype(float)).min() > -1e-4
    assert foreseen([remembered(added, error=1.4)] * 5)[0][-1] < 1e-4


def test_among_many_tasks_the_nearest_and_the_latest_relatives_guide():
    def copy(number, task, **changes):
        changes |= {"task_id": f"{number}", "remembered_at": number, "validation": "shuffled"}
        return task.model_copy(update=changes)

    far = max(SEED.tasks("classification"), key=lambda task: task.columns)
    tasks = [copy(number, far) for number in range(1, 100)]
    tasks += [copy(number, far, column_sketch=COLUMNS) for number in range(100, 130)]
    tasks += [copy(number, OWN.task) for number in range(130, 162)]
    one_more = column_sketch(["debt", "calls", "spend", "visits", "tenure", "region"])
    chosen, relatives = guiding_tasks(Catalogue.of(tasks), NewTask("", OWN.task.profile, one_more))
    assert relatives == {f"{number}" for number in range(114, 130)}
    assert chosen.rows.task_id.tolist() == [f"{number}" for number in range(114, 162)]
