"""The description of a trial, and the curves of its study."""

from metacleo.refinement.journal import TrialRecord
from metacleo.targets.metrics import sign_of
from metacleo.tracking.pages import markdown as md

_WITHOUT_RESULT = {
    "pruned": "It was **pruned**, as its first folds added nothing, so it has no result.",
    "failed": "It **failed**, so it has no result.",
}


def trial_text(record: TrialRecord) -> str:
    member = md.words(record.member["learner"]) if record.member else None
    tried = f"one new member, {member}" if member else "the winner as it was"
    result = _WITHOUT_RESULT.get(record.state, "")
    if record.value is not None and record.best_value is not None:
        better = "higher" if sign_of(str(record.objective)) > 0 else "lower"
        result = (
            f"On the same rows as the candidates, the ensemble then has "
            f"**{md.words(str(record.objective))} {record.value:.5g}**, where {better} is better. "
            f"The best so far is {record.best_value:.5g}."
        )
    return md.page(
        f"Trial {record.number} of a refinement tried {tried}. {result}",
        "The parent run says whether the refinement helped. Its Model metrics show the curve.",
    )


def curve_points(record: TrialRecord) -> dict[str, float | None]:
    """The UI makes a section of a prefix, and shows it above the other charts."""
    return {
        f"refinement/best_{record.objective}": record.best_value,
        f"refinement/trial_{record.objective}": record.value,
    }
