"""The descriptions of a winner, its run and its candidates."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import without_cell
from metacleo.refinement.refining import REFINED
from metacleo.runtime.suspects import suspect_notices
from metacleo.targets.metrics import guess_of, sign_of
from metacleo.tracking.pages import markdown as md
from metacleo.tracking.pages.names import candidate_name

# What decides whether the model should be used, and so comes before its score.
_GRAVE = {
    "leak": "Suspected leak.",
    "baseline": "No better than guessing.",
    "register": "Not registered by metacleo.",
}
_MOST_GRAVE = 3


def model_text(winner: Winner, metrics: Mapping[str, float], origin: str = "") -> list[str]:
    """Blocks. The UI first shows only a few lines, so they begin with the faults and the score.

    `metrics` are those of its run.
    """
    summary, recipe = winner.summary, winner.ensemble.recipe
    # A promotion is decided later, and then noted on the run and the version.
    warnings = [without_cell(told) for told in summary.warnings if told["kind"] != "promotion"]
    suspects = {n["column"] for n in suspect_notices(warnings, winner.predictor.parser.columns)}
    grave: list[str] = []
    refinement: list[str] = []
    others: list[str] = []
    for told in warnings:
        kind, message = told["kind"], md.text(told["message"])
        if kind in _GRAVE and (kind != "leak" or told["column"] in suspects):
            grave.append(f"**⚠ {_GRAVE[kind]}** {message}")
        else:
            (refinement if kind == "refinement" else others).append(message)
    label = f"**{md.name(summary.setup.target)}**" if summary.setup.target else "its label"
    rows = "It holds rows of the table: share it only as you would share the table."
    return [
        *grave[:_MOST_GRAVE],
        " ".join([f"Predicts {label}.", *_scores(winner, metrics), *refinement]),
        f"It has {members_of(recipe)}. {origin}".strip(),
        md.bullets("Worth knowing", [*grave[_MOST_GRAVE:], *[rows] * summary.holds_rows, *others]),
    ]


def members_of(recipe: Recipe) -> str:
    learners = Counter(member.learner for member in recipe.members)
    listed = ", ".join(md.words(one if n == 1 else f"{n} x {one}") for one, n in learners.items())
    if len(recipe.members) == 1:
        return f"one member, {listed}"
    return f"{len(recipe.members)} members ({listed}), fused by {md.words(recipe.fusion)}"


def deciding_metric(winner: Winner) -> str:
    """The metric by which the candidates were ranked. Models of format 1 do not record it."""
    is_by_score = winner.summary.setup.options.get("strategy") == "nearest"
    then = winner.summary.metric if is_by_score else "brier"
    return winner.summary.leaderboard[0].get("ranked_by", then)


def leaderboard_text(winner: Winner, pages: list[str | None]) -> str:
    """`pages` are those of the candidates' runs."""
    rows, deciding = winner.summary.leaderboard, deciding_metric(winner)
    losses = [-sign_of(deciding) * validated(winner, row)[deciding] for row in rows]
    lines = [
        f"- {md.link(md.name(row_name(row)), page)}: {md.figures(validated(winner, row))}"
        for row, page in zip(rows, pages, strict=True)
    ]
    return (
        f"**Candidates** were ranked by {md.words(deciding)}, where {_better(deciding)} is better. "
        + "The winner stays, as no other leads it by more than chance explains. "
        * (losses[0] > min(losses) and rows[0]["candidate"] != REFINED)
        + "Their figures come from the rows that chose the winner, so they may flatter it.\n\n"
        + "\n".join(lines)
    )


def validated(winner: Winner, row: Mapping[str, Any]) -> dict[str, float]:
    """A candidate's figure in the deciding metric, and in the user's."""
    metric = winner.score.metric
    return {
        name: row["score" if name == metric else name] for name in (deciding_metric(winner), metric)
    }


def neighbors_text(winner: Winner, pages: Mapping[str, str]) -> str:
    """`pages` are those of the stored tasks, by id."""
    return md.bullets(
        "Similar tasks",
        (
            f"{md.link(md.name(row['task']), pages.get(row['task_id']))}: {md.text(row['reason'])}"
            + " (a seed task that is not in this store)" * (row["task_id"] not in pages)
            for row in winner.summary.neighbors
        ),
    )


def candidate_text(
    winner: Winner, row: Mapping[str, Any], outline: Mapping[str, str], source: str | None
) -> str:
    rows, learners = winner.summary.leaderboard, ", ".join(outline["learners"].split())
    standing = "The winner" if row["winner"] else f"Place {rows.index(dict(row)) + 1}"
    task = md.link(f"an ensemble of the past task {md.name(row['task'])}", source)
    return md.page(
        f"**{standing}** of {len(rows)} candidates, ranked by {md.words(deciding_metric(winner))}. "
        f"On the validation rows it has {md.figures(validated(winner, row))}. The parent run has "
        "the model, its warnings and the score to expect on new rows.",
        f"Members: {outline['members']} ({md.words(learners)})."
        + f" The recipe comes from {task}." * bool(row["task"]),
    )


def row_name(row: Mapping[str, Any]) -> str:
    return candidate_name(row["candidate"], row["task"], row["winner"])


def _better(metric: str) -> str:
    return "higher" if sign_of(metric) > 0 else "lower"


def _scores(winner: Winner, metrics: Mapping[str, float]) -> list[str]:
    score, guess = winner.score, guess_of(winner.score.metric, winner.summary.task)
    metric, (low, high) = md.words(score.metric), map(md.figure, score.interval)
    lines = [
        f"Expect **{metric} {md.figure(score)}** on new rows (95% interval {low} to {high}). "
        f"{_better(score.metric).capitalize()} is better.",
        f"The baseline is {md.figure(score.baseline)}, by {guess}.",
    ]
    if (tested := metrics.get(f"test_{score.metric}")) is not None:
        lines.append(f"On the test rows it is {md.figure(tested)}.")
    if "compared_new" in metrics:
        old, new, margin = (md.figure(metrics[f"compared_{k}"]) for k in ("old", "new", "margin"))
        lines.append(
            f"On {metrics['compared_rows']:,.0f} rows that neither trained on, the old model has "
            f"{old} and this one {new}. Chance explains a difference of up to {margin}."
        )
    elif "compared_rows" in metrics:
        lines.append("Too few rows are new to the old model to compare the two.")
    return lines
