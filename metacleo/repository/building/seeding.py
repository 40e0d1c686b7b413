"""Rebuilds the seed repository: python -m metacleo.repository.building.seeding FOLDER

FOLDER holds NAME.parquet for each row of its index.csv (name, family, target, source, credit).
Tasks that the output already holds with the same pool are kept: delete it to build them anew.
"""

import csv
import time
from collections.abc import Collection, Iterable
from pathlib import Path

import click
import yaml

from metacleo.learners.member import Member
from metacleo.options import TaskKind
from metacleo.repository.building.tasks import TableSource, build_records
from metacleo.repository.records import TaskRecord
from metacleo.repository.seed import SEED_FOLDER, SeedRepository, write_seed

CONF = {"classification": Path("conf"), "regression": Path("conf/regression")}
_PATH = click.Path(path_type=Path)


@click.command(help=__doc__)
@click.argument("folder", type=_PATH)
@click.option("--task", type=click.Choice(list(CONF)), default="classification")
@click.option("--pool", type=_PATH, help="By default pool.yaml in conf or conf/regression.")
@click.option("--tasks", type=_PATH, help="By default seed_tasks.yaml beside it.")
@click.option("--cache", type=_PATH, default=".cache/pool", show_default=True)
@click.option("--output", type=_PATH, default=SEED_FOLDER, help="By default the package's own.")
@click.option("--n-jobs", default=-1)
def main(
    folder: Path,
    task: TaskKind,
    pool: Path | None,
    tasks: Path | None,
    cache: Path,
    output: Path,
    n_jobs: int,
) -> None:
    members = read_pool(pool or CONF[task] / "pool.yaml")
    wanted = seed_sources(folder, task, tasks or CONF[task] / "seed_tasks.yaml")
    records = _still_valid(output, task, members, wanted)
    sources = [source for name, source in wanted.items() if name not in records]
    start = time.monotonic()
    for built in build_records(sources, cache=cache, n_jobs=n_jobs, pool=members):
        if built.record:
            records[built.record.summary.name] = built.record
            write_seed(list(records.values()), output)
        minutes, outcome = (time.monotonic() - start) / 60, built.error or "done"
        name = built.source.description["name"]
        click.echo(f"{len(records)}/{len(wanted)} {minutes:.1f} min {name}: {outcome}")
    if len(records) < len(wanted):
        raise click.ClickException("Some tasks could not be built; see above.")


def seed_sources(folder: Path, task: TaskKind, row_caps: Path) -> dict[str, TableSource]:
    with (folder / "index.csv").open(encoding="utf-8", newline="") as file:
        index = {row["name"]: row for row in csv.DictReader(file)}
    return {
        name: TableSource(
            folder / f"{name}.parquet",
            target=index[name]["target"],
            description={key: index[name][key] for key in ("name", "family", "source", "credit")},
            row_cap=row_cap,
            task=task,
        )
        for name, row_cap in yaml.safe_load(row_caps.read_text()).items()
    }


def read_pool(path: Path) -> list[Member]:
    return [Member.model_validate(entry) for entry in yaml.safe_load(path.read_text())]


def write_pool(path: Path, members: Iterable[Member], heading: str) -> None:
    entries = [member.model_dump() for member in members]
    body = yaml.safe_dump(entries, sort_keys=False, default_flow_style=None, width=200)
    path.write_text(f"# {heading}\n{body}")


def _still_valid(
    output: Path, kind: TaskKind, pool: list[Member], names: Collection[str]
) -> dict[str, TaskRecord]:
    seed = SeedRepository(folder=output)
    if not (tasks := seed.tasks(kind)) or seed.pool_for(kind) != pool:
        return {}
    return {task.name: seed.record(task.task_id) for task in tasks if task.name in names}


if __name__ == "__main__":
    main()
