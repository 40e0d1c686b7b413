"""`metacleo export` and `upgrade`."""

from pathlib import Path

import click

from metacleo.cli import parameters
from metacleo.cli.output.terminal import progress_display, show, show_notices
from metacleo.errors import MetaCLEOError


@click.command()
@click.argument("model_uri")
@click.argument("file")
def export(model_uri: str, file: str) -> None:
    """Write a model as an ONNX file that needs ONNX Runtime alone."""
    from metacleo.jobs import export as job

    notices = job.export(model_uri, file)
    show(f"Wrote {file}.")
    show_notices(notices)


@click.command()
@click.argument("file", required=False, type=parameters.FilePath())
def upgrade(file: Path | None) -> None:
    """Rewrite the store's older models in the current format.

    With FILE, rewrite that pickled estimator or model folder. A copy of each old model is kept.
    Run it again after an interruption.
    """
    from metacleo.jobs import upgrade as job

    with progress_display() as progress:
        upgrades = job.upgrade(file, progress=progress)
    for one in upgrades:
        if one.error:
            show(f"{one.model}: {one.error}", "red", stderr=True)
        else:
            show(f"Upgraded {one.model}. The old one is kept in {one.backup}.")
    if failures := sum(bool(one.error) for one in upgrades):
        raise MetaCLEOError(f"{failures} of {len(upgrades)} models could not be upgraded.")
    if not upgrades:
        show("Nothing needed upgrading.")
