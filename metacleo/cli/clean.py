"""`metacleo clean`."""

from collections import Counter
from dataclasses import asdict

import click

from metacleo.cli import parameters
from metacleo.cli.output.terminal import progress_display, show, show_json, show_table


@click.command()
@click.option("--older-than", required=True, metavar="AGE", help="Such as 12h, 90d, 8w or 1y.")
@click.option("--yes", is_flag=True, help="Remove them. Without this, they are only listed.")
@click.option("--experiment", metavar="NAME", help="Look only in this experiment.")
@parameters.json_option
def clean(older_than: str, yes: bool, experiment: str | None, as_json: bool) -> None:
    """Remove old training runs, with their child runs and models.

    Registered versions, the repository and other tools' runs are never touched.
    """
    from metacleo.jobs import clean as job

    with progress_display() as progress:
        result = job.clean(older_than, yes=yes, experiment=experiment, progress=progress)
    if as_json:
        show_json(asdict(result))
        return
    rows = [
        [one.date, one.run_id, one.name or "(purged)", one.runs, one.models, _size(one.bytes)]
        for one in result.suggestions
    ]
    if not rows:
        show("There is nothing to remove.")
    else:
        header = ["ended", "run", "name", "runs", "models", "size"]
        show_table(f"Suggestions older than {older_than}: {len(rows):,}", header, rows)
        size = _size(result.bytes)
        show(f"Removed them, which freed {size}." if yes else f"Add --yes to free {size}.", "bold")
    for reason, count in Counter(result.kept.values()).items():
        show(f"Kept, because {reason}: {count:,}")


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB"
