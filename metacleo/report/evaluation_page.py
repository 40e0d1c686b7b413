"""The report of an evaluation."""

from metacleo.assessment.evaluation import Evaluation
from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import without_cell
from metacleo.report.quality import quality
from metacleo.report.rendering import render


def render_evaluation(
    found: Evaluation, winner: Winner, model: str, title: str, run_id: str
) -> str:
    names, positive = [str(name) for name in winner.classes], found.scorer.positive
    unknown = [len(names)]  # the class of all labels that the model was not trained on
    shown = quality(found.outcome, found.scorer, names, unknown) if found.outcome else {}
    return render(
        "evaluation.html",
        found=found,
        model=model,
        title=title,
        run_id=run_id,
        model_run_id=winner.summary.run_id,
        alarms=list(map(without_cell, found.alarms)),
        notices=list(map(without_cell, found.warnings)),
        is_amount=not names,
        positive=None if positive is None else names[positive],
        gains=found.gains,
        **shown,
    )
