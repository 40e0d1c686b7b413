"""A fit's assumptions in sentences, and the period that its rows cover."""

from math import floor

import numpy as np

from metacleo.checks.task import Task
from metacleo.ensembles.winners.summary import Summary
from metacleo.errors import listed


def assumptions(task: Task, summary: Summary) -> list[str]:
    options = summary.setup.options
    told = ["Every column that it uses is known at the moment of the prediction."]
    if options.get("cv") or "cv" in summary.setup.not_stored:
        told.append("New rows will be like those that your own splits set aside to test it.")
    elif task.times is None:
        told.append("New rows will be like these. It was tested on rows set aside at random.")
    else:
        told.append(
            f"It will be used on later rows, so it was tested on rows that came after those it "
            f"had learned from, by {listed(task.time_columns)}."
        )
    if task.group_column:
        told.append(f"It will meet a {task.group_column!r} that it has never seen.")
    if summary.setup.weight:
        told.append(f"Each row counts as much as its {summary.setup.weight!r}.")
    if ratio := options.get("cost_ratio"):
        told.append(f"A missed case costs as much as {ratio:g} false alarms.")
    if share := options.get("flag_share"):
        told.append(f"About {100 * share:g}% of the rows can be followed up.")
    if trusted := options.get("trust"):
        told.append(f"The label is not given away by {listed(trusted)}.")
    for name, direction in (options.get("monotone") or {}).items():
        told.append(
            f"As {name!r} rises, the prediction never {'falls' if direction > 0 else 'rises'}."
        )
    return told


def period(task: Task) -> tuple[str, str, str] | None:
    """The date column that orders the rows, and the means of its first and last five dates."""
    if task.times is None or [task.kinds.get(name) for name in task.time_columns] != ["date"]:
        return None
    days = (floor(np.mean(times)) for times in (task.times[:5], task.times[-5:]))
    first, last = (str(np.datetime64(day, "D")) for day in days)
    return task.time_columns[0], first, last
