from metacleo.checks.task import prepare_task
from metacleo.metalearning.core import core_of
from metacleo.metalearning.traits import shared_traits
from metacleo.repository.seed import SeedRepository
from metacleo.training import refitting
from metacleo.training.deadline import Deadline
from metacleo.training.validation import FitLimits, Validation
from metacleo.training.workers import workers
from tests.samples import customers, fitted, recipe_of

MEMBERS = recipe_of("lda", "extra_trees").members


def final_counts(rows, seconds=60, **options):
    with workers(1) as executor:
        validation = Validation(
            prepare_task(*customers(rows), **options), 0, executor, Deadline(seconds)
        )
        validation.add(dict.fromkeys(MEMBERS, FitLimits()))
        averaged = refitting.averaged_members(validation, MEMBERS)
        models = refitting.final_models(validation, MEMBERS, averaged)
    nodes = sum(model.handle.nodes for of_member in models.values() for model in of_member)
    return [len(models[member]) for member in MEMBERS], nodes


def test_fold_models_are_averaged_only_where_shuffled_folds_cover_every_row():
    assert final_counts(400)[0] == [5, 5]
    assert final_counts(400, seconds=240)[0] == [8, 8]  # a refit that counts thrice
    assert final_counts(400, time="joined")[0] == [1, 1]
    assert final_counts(8000, time=None)[0] == [1, 1]


def test_trees_are_refitted_or_dropped_to_stay_within_the_nodes(monkeypatch):
    limit = final_counts(400)[1] // 2
    monkeypatch.setattr(refitting, "_MOST_NODES", limit)
    counts, nodes = final_counts(400)
    assert (counts, 0 < nodes <= limit) == ([5, 1], True)
    monkeypatch.setattr(refitting, "_MOST_NODES", 100)
    _, model = fitted(*customers(400), recipe_of("lda", "extra_trees"))
    assert [member.learner for member in model.ensemble_.recipe.members] == ["lda"]


def test_a_rare_class_gets_the_core_and_neighbours_in_plain_words():
    pool = SeedRepository().pool_for("classification")
    fit, model = fitted(*customers(300, share=0.08))
    core = {one.member for one in core_of(pool, fit.diagnostics.members.shape, 60)}
    assert len(core) == 8
    assert core <= set(fit.diagnostics.members.members)
    assert not model.neighbors_.reason.str.contains("_").any()


def test_only_shared_traits_are_named():
    one = {"nr_inst": 300, "nr_attr": 20, "nr_cat": 15, "nr_class": 2, "C1": 0.6}
    assert shared_traits(one, one) == "few rows, a rare class, mostly categories"
    assert shared_traits(one, one | {"nr_inst": 50_000, "nr_cat": 0}) == "a rare class, two classes"
