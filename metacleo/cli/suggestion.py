"""A suggestion as the terminal shows it."""

from collections import Counter

from metacleo.cli.terminal import show, show_kinds, show_notices, show_table
from metacleo.jobs.suggestion import Suggestion
from metacleo.metalearning.strategies import RECOMBINED
from metacleo.targets.metrics import guess_of


def show_result(result: Suggestion) -> None:
    show_kinds(result.model.kinds_)
    neighbors = [[row["task"], row["distance"], row["reason"]] for row in result.neighbors]
    if neighbors:
        show_table("Similar tasks", ["task", "distance", "why"], neighbors)
    _show_leaderboard(result)
    _show_winner(result)
    if result.model.warnings_:
        show()
        show_notices(result.model.warnings_)


def _show_leaderboard(result: Suggestion) -> None:
    # No more columns than fit 80 characters; `--json` has them all.
    first_score = "brier" if result.model.score_.metric == "accuracy" else "score"
    columns = ("candidate", "fusion", "members", first_score, "accuracy", "double_fault")
    rows = []
    for row in result.leaderboard:
        if row["fitted_members"] < row["members"]:
            row["members"] = f"{row['fitted_members']} of {row['members']}"
        rows.append([row[column] for column in columns])
    show_table("Leaderboard, winner first", [column.replace("_", " ") for column in columns], rows)
    first, *others = result.leaderboard
    is_behind = any(row["brier"] < first["brier"] for row in others)
    if is_behind and first["candidate"] == RECOMBINED:
        show("  The recombined candidate wins, as no other leads it by more than chance explains.")


def _show_winner(result: Suggestion) -> None:
    score, recipe = result.model.score_, result.model.ensemble_.recipe
    learners = Counter(member.learner for member in recipe.members)
    members = ", ".join(name if n == 1 else f"{n} x {name}" for name, n in learners.items())
    metric, (low, high) = score.metric.replace("_", " "), score.interval
    show()
    show(f"Winner: {result.leaderboard[0]['candidate']}, found in {result.seconds:.1f} s", "bold")
    show(f"  Members   {members}; fused by {recipe.fusion}")
    show(f"  Decision  {result.decision_rule}")
    show(f"  Expected  {metric} {score:.3f} (95% interval {low:.3f} to {high:.3f})", "bold green")
    show(f"  Baseline  {metric} {score.baseline:.3f}, by {guess_of(score.metric)}")
    if result.comparison:
        show(f"  Compared  {result.comparison.describe()}")
    if result.test:
        scores = (f"{name.replace('_', ' ')} {value:.3f}" for name, value in result.test.items())
        show(f"  Test      {', '.join(scores)}")
