"""Plans from small made-up results, whose right order is known."""

from typing import NamedTuple

import numpy as np
import pytest

from metacleo.learners.member import Member
from metacleo.metalearning.planning.past_results import PastResults
from metacleo.metalearning.planning.planner import Planner
from metacleo.metalearning.planning.task_model import Observed
from metacleo.repository.records import TaskSummary
from metacleo.training.shape import Shape

ROWS = 2000
NOISE = 0.1  # the Brier score that no member can remove


class Made(NamedTuple):
    """A member on one kind of task. Members with the same `blind_spot` make the same mistakes."""

    error: float  # its Brier score above the noise
    blind_spot: str
    seconds: float = 0.1  # for a fold of `ROWS` rows
    megabytes: float = 10


def shape(rows=ROWS):
    return Shape(rows, rows / 4, 5, numbers=10, categories=0, levels=0, classes=2, baseline=0.5)


def gram(kind, scale=1.0):
    errors = np.sqrt([member.error for member in kind.values()]) * scale
    spots = np.array([member.blind_spot for member in kind.values()])
    return NOISE + np.outer(errors, errors) * (spots[:, None] == spots)


def past_results(*kinds, profiles=None):
    """Twenty tasks of each kind, which differ in height and a little in all else."""
    random, tasks, rows = np.random.default_rng(0), [], []
    for kind, profile in zip(kinds, profiles or [{}] * len(kinds), strict=True):
        for height in np.geomspace(300, 8000, 20).astype(int).tolist():
            name = f"{len(tasks):016x}"
            sizes = {"rows": height, "rows_used": height, "columns": 10, "classes": 2}
            tasks.append(
                TaskSummary(task_id=name, name=name, family=name, profile=profile, **sizes)
            )
            costs = np.array([[one.seconds, one.megabytes] for one in kind.values()])
            scale = random.uniform(0.97, 1.03, len(kind))
            rows.append((shape(height), *costs.T * height / ROWS, gram(kind, scale)))
    shapes, seconds, megabytes, grams = map(np.array, zip(*rows, strict=True))
    return PastResults(
        pool=[Member.middle("lightgbm")] * len(kinds[0]),
        tasks=tasks,
        shapes=shapes,
        accuracy=np.zeros(seconds.shape),
        rounds=np.zeros(seconds.shape),
        fit_seconds=seconds,
        predict_seconds=np.full(seconds.shape, 1e-4),
        megabytes=megabytes,
        selection_gram=grams,
        scoring_gram=grams,
    )


def observed(kind, fitted):
    return Observed(list(fitted), gram(kind)[np.ix_(fitted, fitted)], np.zeros(len(fitted)))


def planner_for(kind, past=None, *, rows=ROWS, profile=None, budget=60, **limits):
    return Planner(past or past_results(kind), shape(rows), profile or {}, budget, **limits)


def follow(planner, kind):
    """The steps by member's name, in the order of their start, on a new task of that `kind`."""
    steps = [planner.first_answer()]
    fitted = [steps[0].member]

    def finish(step):
        fitted.append(step.member)
        return observed(kind, fitted)

    planner.conduct(observed(kind, fitted), steps.append, finish)
    assert fitted == [step.member for step in steps]
    assert len(set(fitted)) == len(fitted)
    return {list(kind)[step.member]: step for step in steps}


def plan(kind, past=None, **options):
    return follow(planner_for(kind, past, **options), kind)


def total_seconds(steps):
    """Of all folds and the refit."""
    return sum(step.fold_seconds * (shape().folds + 1) for step in steps)


MIXED = {
    "useless": Made(0.4, "a", seconds=0.02),
    "redundant": Made(0.09, "a", seconds=0.3),
    "complementary": Made(0.14, "b", seconds=0.3),
    "slow": Made(0.095, "a", seconds=3),
    "quick": Made(0.1, "a", seconds=0.05),
}
UNLIKE = {name: Made(0.1, name, seconds=0.2 + place / 20) for place, name in enumerate("abcdefgh")}


def test_the_cheap_good_member_comes_first():
    assert next(iter(plan(MIXED))) == "quick"


def test_a_complementary_member_comes_before_a_better_but_redundant_one():
    assert list(plan(MIXED))[:2] == ["quick", "complementary"]


@pytest.mark.parametrize("budget", [10, 60, 3600])
def test_a_useless_member_is_never_fitted(budget):
    assert "useless" not in plan(MIXED, budget=budget)


def test_in_a_hurry_the_first_answer_may_be_poor_but_the_good_members_follow():
    assert list(plan(MIXED, budget=1))[-2:] == ["quick", "complementary"]


def test_of_equal_gains_the_cheaper_comes_first():
    order = list(plan(UNLIKE))
    assert len(order) > 3
    assert order == sorted(order)


SMOOTH = {"probe": Made(0.03, "a", 0.01), "kernel": Made(0.02, "b"), "trees": Made(0.3, "a")}
JAGGED = {"probe": Made(0.2, "a", 0.01), "kernel": Made(0.3, "a"), "trees": Made(0.1, "b")}


@pytest.mark.parametrize(("kind", "suited"), [(SMOOTH, "kernel"), (JAGGED, "trees")])
def test_the_order_follows_the_kind_of_task_that_the_first_fit_shows(kind, suited):
    assert list(plan(kind, past_results(SMOOTH, JAGGED)))[:2] == ["probe", suited]


@pytest.mark.parametrize(("correlation", "suited"), [(0.9, "linear"), (0.1, "trees")])
def test_before_any_fit_the_profile_tells_the_kind_of_task(correlation, suited):
    straight = {"linear": Made(0.05, "a"), "trees": Made(0.2, "b")}
    bent = {"linear": Made(0.2, "a"), "trees": Made(0.05, "b")}
    past = past_results(straight, bent, profiles=[{"can_cor.mean": 0.9}, {"can_cor.mean": 0.1}])
    assert next(iter(plan(straight, past, profile={"can_cor.mean": correlation}))) == suited


def test_it_stops_with_time_to_spare_once_nothing_would_help():
    alike = {"first": Made(0.1, "a"), "second": Made(0.12, "a"), "third": Made(0.15, "a")}
    assert list(plan(alike, budget=3600)) == ["first"]


def test_a_small_gain_is_taken_only_if_it_is_cheap():
    def pool(seconds):
        return {"first": Made(0.1, "a", 0.05), "slightly better": Made(0.096, "a", seconds)}

    assert list(plan(pool(0.1))) == ["first", "slightly better"]
    assert list(plan(pool(5))) == ["first"]


def test_the_wish_for_small_gains_moves_the_stop():
    kind = {f"{place}": Made(0.02, f"{place}", 0.05 * 1.5**place) for place in range(10)}
    eager = planner_for(kind)
    eager.want_small_gains_too()
    assert len(plan(kind)) < len(follow(eager, kind))


def test_when_time_is_up_nothing_more_starts_and_all_that_runs_is_finished():
    planner, started, finished = planner_for(UNLIKE), [], []
    first = observed(UNLIKE, [planner.first_answer().member])
    planner.conduct(first, started.append, finished.append)
    assert len(started) == 2
    assert finished == started


@pytest.mark.parametrize("budget", [2, 10, 60])
def test_a_plan_fits_its_budget_on_two_cores(budget):
    assert total_seconds(plan(UNLIKE, rows=50_000, budget=budget).values()) <= 2 * budget


def test_rows_are_sampled_only_under_a_short_budget():
    def first_rows(budget):
        return planner_for(UNLIKE, rows=100_000, budget=budget).first_answer().rows

    assert 300 <= first_rows(0.01) < first_rows(20) < first_rows(200) < 100_000
    assert first_rows(2000) is None


def test_a_small_table_is_never_sampled():
    assert planner_for(UNLIKE, rows=400, budget=0.01).first_answer().rows is None


def test_only_a_member_past_the_memory_limit_is_sampled():
    kind = {"lean": Made(0.1, "a"), "hungry": Made(0.1, "b", megabytes=400)}
    assert [step.rows for step in plan(kind).values()] == [None, None]
    steps = plan(kind, megabytes=150)
    assert steps["lean"].rows is None
    assert 100 < 400 * steps["hungry"].rows / ROWS <= 150


def test_given_members_share_the_budget_by_sampling_the_costliest():
    kind = {"quick": Made(0.1, "a", 0.01), "slow": Made(0.1, "b", 5)}
    quick, slow = planner_for(kind, budget=10).even_steps([0, 1])
    assert quick.rows is None
    assert slow.rows < ROWS
    assert total_seconds([quick, slow]) <= 2 * 10
    assert [step.rows for step in planner_for(kind).even_steps([0, 1])] == [None, None]


@pytest.mark.parametrize("rows", [500, 5000, 80_000])
def test_a_folds_cost_is_foreseen_even_beyond_the_tallest_past_task(rows):
    steps = planner_for(MIXED, rows=rows, budget=1e5).even_steps(list(range(len(MIXED))))
    true = [member.seconds * rows / ROWS for member in MIXED.values()]
    assert [step.fold_seconds for step in steps] == pytest.approx(true, rel=0.25)


def test_only_allowed_members_are_planned():
    allowed = np.array([name not in "ac" for name in UNLIKE])
    given = allowed.copy()
    assert list(plan(UNLIKE, allowed=given))[:3] == ["b", "d", "e"]
    planner = planner_for(UNLIKE, allowed=given)
    first = planner.first_answer().member
    others = planner.runners_up(observed(UNLIKE, [first]), len(UNLIKE))
    assert sorted([first, *others]) == np.flatnonzero(allowed).tolist()
    assert (given == allowed).all()


def test_runners_up_each_add_to_those_before():
    kind = {
        "first": Made(0.1, "a", 0.01),
        "second": Made(0.1, "b"),
        "its twin": Made(0.11, "b"),
        "third": Made(0.15, "c"),
    }
    planner = planner_for(kind)
    first = observed(kind, [planner.first_answer().member])
    assert [list(kind)[place] for place in planner.runners_up(first, 2)] == ["second", "third"]


def test_the_same_results_give_the_same_plan():
    first, second = (list(plan(UNLIKE, rows=50_000, budget=30).items()) for _ in range(2))
    assert first == second
    assert len(first) > 1
