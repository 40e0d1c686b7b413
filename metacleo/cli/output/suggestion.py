"""A suggestion as the terminal shows it."""

from collections import Counter

from metacleo.cli.output.assessment import show_gains, show_segments
from metacleo.cli.output.terminal import show, show_kinds, show_notices, show_table
from metacleo.jobs.suggestion import Suggestion
from metacleo.targets.metrics import guess_of, shown
from metacleo.tracking.pages.winner_text import deciding_metric

_NEVER_USED = ("identifier", "constant")
_TASKS = {
    "classification": "Task: classification. If the label is an amount, give --task regression.",
    "regression": "Task: regression. If the label holds classes, give --task classification.",
}


def show_result(result: Suggestion) -> None:
    show(_TASKS[result.winner.summary.task])
    kinds, used = result.model.kinds_, result.winner.predictor.parser.parsers
    unused = [name for name in kinds if name not in used and kinds[name] not in _NEVER_USED]
    show_kinds(kinds | dict.fromkeys(unused, "left out"))
    neighbors = [[row["task"], row["distance"], row["reason"]] for row in result.neighbors]
    if neighbors:
        show_table("Similar tasks", ["task", "distance", "why"], neighbors)
    _show_leaderboard(result)
    show_gains(result.findings.gains)
    show_segments(result.findings.segments, result.winner.scorer)
    _show_winner(result)
    if result.model.warnings_:
        show()
        show_notices(result.model.warnings_)


def _show_leaderboard(result: Suggestion) -> None:
    # No more columns than fit 80 characters; `--json` has them all.
    first_score = "brier" if result.model.score_.metric == "accuracy" else "score"
    is_amount = result.winner.summary.task == "regression"
    measures = ("r2", "ambiguity") if is_amount else ("accuracy", "double_fault")
    columns = ("candidate", "fusion", "members", first_score, *measures)
    rows = []
    for row in result.leaderboard:
        if row["fitted_members"] < row["members"]:
            row["members"] = f"{row['fitted_members']} of {row['members']}"
        rows.append([row[column] for column in columns])
    show_table("Leaderboard, winner first", [column.replace("_", " ") for column in columns], rows)
    error, (first, *others) = result.winner.scorer.squared_error, result.leaderboard
    is_behind = any(row[error] < first[error] for row in others)
    if is_behind and deciding_metric(result.winner) == error:
        show("  The usual choice wins, as no other leads it by more than chance explains.")


def _show_winner(result: Suggestion) -> None:
    score, recipe = result.model.score_, result.model.ensemble_.recipe
    learners = Counter(member.learner for member in recipe.members)
    members = ", ".join(name if n == 1 else f"{n} x {name}" for name, n in learners.items())
    task = result.winner.summary.task
    metric, (low, high) = score.metric.replace("_", " "), score.interval
    show()
    show(f"Winner: {result.leaderboard[0]['candidate']}, found in {result.seconds:.1f} s", "bold")
    show(f"  Members   {members}; fused by {recipe.fusion}")
    show(f"  Decision  {result.decision_rule}")
    expected = f"{metric} {shown(score)} (95% interval {shown(low)} to {shown(high)})"
    show(f"  Expected  {expected}", "bold green")
    show(f"  Baseline  {metric} {shown(score.baseline)}, by {guess_of(score.metric, task)}")
    if (unrestricted := result.findings.unrestricted) is not None:
        show(f"  Against   {metric} {shown(unrestricted)} without --learners and --monotone")
    if result.comparison:
        show(f"  Compared  {result.comparison.describe()}")
    if result.test:
        scores = (f"{name.replace('_', ' ')} {shown(value)}" for name, value in result.test.items())
        show(f"  Test      {', '.join(scores)}")
