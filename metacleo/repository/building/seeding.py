"""Rebuilds the seed repository: python -m metacleo.repository.building.seeding FOLDER

FOLDER holds NAME.parquet for each row of its index.csv (name, family, target, source, credit).
Tasks that the output already holds with the same pool are kept: delete it to build them anew.
"""

import csv
import time
from collections.abc import Iterable
from pathlib import Path

import click
import yaml

from metacleo.learners.member import Member
from metacleo.repository.building.tasks import TableSource, build_records
from metacleo.repository.records import TaskRecord
from metacleo.repository.seed import SEED_FOLDER, SeedRepository, write_seed

_PATH = click.Path(path_type=Path)


@click.command(help=__doc__)
@click.argument("folder", type=_PATH)
@click.option("--pool", type=_PATH, default="conf/pool.yaml", show_default=True)
@click.option("--tasks", type=_PATH, default="conf/seed_tasks.yaml", show_default=True)
@click.option("--cache", type=_PATH, default=".cache/pool", show_default=True)
@click.option("--output", type=_PATH, default=SEED_FOLDER, help="By default the package's own.")
@click.option("--n-jobs", default=-1)
def main(folder: Path, pool: Path, tasks: Path, cache: Path, output: Path, n_jobs: int) -> None:
    members, row_caps = read_pool(pool), yaml.safe_load(tasks.read_text())
    records = _still_valid(output, members, row_caps)
    with (folder / "index.csv").open(encoding="utf-8", newline="") as file:
        index = {row["name"]: row for row in csv.DictReader(file)}
    sources = [
        TableSource(
            folder / f"{name}.parquet",
            target=index[name]["target"],
            description={key: index[name][key] for key in ("name", "family", "source", "credit")},
            row_cap=row_cap,
        )
        for name, row_cap in row_caps.items()
        if name not in records
    ]
    start = time.monotonic()
    for built in build_records(sources, cache=cache, n_jobs=n_jobs, pool=members):
        if built.record:
            records[built.record.summary.name] = built.record
            write_seed(list(records.values()), output)
        minutes, outcome = (time.monotonic() - start) / 60, built.error or "done"
        name = built.source.description["name"]
        click.echo(f"{len(records)}/{len(row_caps)} {minutes:.1f} min {name}: {outcome}")
    if len(records) < len(row_caps):
        raise click.ClickException("Some tasks could not be built; see above.")


def read_pool(path: Path) -> list[Member]:
    return [Member.model_validate(entry) for entry in yaml.safe_load(path.read_text())]


def write_pool(path: Path, members: Iterable[Member], heading: str) -> None:
    entries = [member.model_dump() for member in members]
    body = yaml.safe_dump(entries, sort_keys=False, default_flow_style=None, width=200)
    path.write_text(f"# {heading}\n{body}")


def _still_valid(
    output: Path, pool: list[Member], row_caps: dict[str, int]
) -> dict[str, TaskRecord]:
    seed = SeedRepository(folder=output)
    if not output.exists() or seed.pool != pool:
        return {}
    return {task.name: seed.record(task.task_id) for task in seed.tasks() if task.name in row_caps}


if __name__ == "__main__":
    main()
