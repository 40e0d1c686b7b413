"""The members that the options `learners` and `monotone` leave to choose from."""

from collections.abc import Sequence

from metacleo.errors import MetaCLEOError, listed
from metacleo.learners.catalogue import LEARNERS, learners_for
from metacleo.learners.member import Member, Transform, in_turn
from metacleo.options import Options, TaskKind
from metacleo.training.monotone import MONOTONE_VIEWS, can_be_monotone

_MOST_MEMBERS = 8
# A view that can be put into words, and settings to try on it. The first wins a tie.
_READABLE: dict[str, tuple[str, list[dict[str, bool | int | float | str]]]] = {
    "decision_tree": (
        "ordinal",
        [{"max_depth": d, "min_samples_leaf": 10} for d in (3, 2, 4, 5, 6)],
    ),
    "logistic_regression": ("standard", [{"C": C} for C in (1.0, 0.1, 0.01, 100.0)]),
    "linear_svm": ("standard", [{"C": C} for C in (0.2, 0.01)]),
    "passive_aggressive": ("standard", [{}]),
    "ridge": ("standard", [{}]),
    "sgd": ("standard", [{}]),
}


def is_restricted(options: Options) -> bool:
    return bool(options.learners or options.monotone)


def is_readable(options: Options) -> bool:
    """Whether the model is to be one linear model or one tree."""
    names = set(options.learners or ())
    return len(names) == 1 and names <= set(_READABLE)


def allows(options: Options, member: Member) -> bool:
    is_named = not options.learners or member.learner in options.learners
    return is_named and (not options.monotone or can_be_monotone(member))


def restricted_members(options: Options, pool: Sequence[Member]) -> list[Member]:
    """The pool's first of each learner in turn, on a view that keeps the order if it must."""
    names = list(dict.fromkeys(options.learners or (member.learner for member in pool)))
    if is_readable(options):
        view, settings = _READABLE[names[0]]
        return [Member(learner=names[0], view=view, params=params) for params in settings]
    by_learner = []
    for name in (name for name in names if not options.monotone or LEARNERS[name].obeys_directions):
        members = [member for member in pool if member.learner == name] or [Member.middle(name)]
        by_learner.append(dict.fromkeys(map(_ordered, members) if options.monotone else members))
    return in_turn(*by_learner)[: max(_MOST_MEMBERS, len(by_learner))]


def _ordered(member: Member) -> Member:
    views = [view for view in (member.view, *MONOTONE_VIEWS) if view in MONOTONE_VIEWS]
    view = next(view for view in views if view in member.definition.views)
    transform: Transform | None = "log" if "log" in (member.transform or "") else None
    return Member(learner=member.learner, view=view, params=member.params, transform=transform)


def check_restrictions(options: Options, task: TaskKind) -> None:
    for name in options.learners or ():
        _check(name, options, task)
    if options.refine_trials and (options.monotone or is_readable(options)):
        raise MetaCLEOError(
            "A model that is monotone, one linear model or one tree cannot be refined: trials add "
            "members of any form. Set refine_trials to 0."
        )


def _check(name: str, options: Options, task: TaskKind) -> None:
    learner = LEARNERS[name]
    fitting = learners_for(task)
    if name not in fitting:
        raise MetaCLEOError(
            f"The learner {name!r} is not for {task}. These are: {', '.join(fitting)}."
        )
    if options.monotone and not learner.obeys_directions:
        able = [other for other in fitting if LEARNERS[other].obeys_directions]
        raise MetaCLEOError(f"The learner {name!r} cannot be monotone. These can: {listed(able)}.")
    if learner.stores_rows and not options.stored_rows:
        raise MetaCLEOError(
            f"The learner {name!r} keeps rows of the table, so it needs stored_rows."
        )
