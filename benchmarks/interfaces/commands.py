"""Every command, typed in a terminal or started by `mlflow run`."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.interfaces.tables import AMOUNT, LABEL, LARGE, SMALL, table_file
from benchmarks.interfaces.timing import METACLEO, RELEASE, Timed, in_new_folder, show, timed
from benchmarks.tasks import ROOT


@dataclass(frozen=True)
class Step:
    command: str
    arguments: dict[str, object]  # by their names in MLproject
    options: dict[str, object] = field(default_factory=dict)
    case: str = ""
    is_new: bool = False  # since the release

    @property
    def title(self) -> str:
        return ", ".join(filter(None, [self.command, self.case]))

    def typed(self) -> list[object]:
        options = (
            f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
            for name, value in self.options.items()
        )
        return [*METACLEO, *self.command.split(), *self.arguments.values(), *options]

    def launched(self) -> list[object]:
        given = (f"-P{name}={value}" for name, value in (self.arguments | self.options).items())
        entry = self.command.replace(" ", "_")
        return ["-m", "mlflow", "run", ROOT, "-e", entry, "--env-manager=local", *given]


def _on_a_table(rows: int, run_id: str, uri: str) -> Iterator[Step]:
    data, later = {"data": table_file(rows)}, {"data": table_file(rows, seed=1)}
    model = {"model_uri": uri}
    yield Step("predict", model | later, {"output": "scores.csv"})
    yield Step("evaluate", model | later, is_new=True)
    yield Step("export", model | {"file": "model.onnx"}, is_new=True)
    yield Step("reproduce", model | data, is_new=True)
    yield Step("profile", data, {"target": LABEL})
    yield Step("retrain", model | later)
    yield Step("suggest", data, {"target": AMOUNT}, "an amount", is_new=True)


def _all(rows: int, run_id: str, uri: str) -> Iterator[Step]:
    yield from _on_a_table(rows, run_id, uri)
    yield Step("refine", {"run_id": run_id, "data": table_file(rows)}, {"trials": 10}, "10 trials")
    yield Step("register", {"run_id": run_id, "name": "churn"})
    yield Step(
        "log", {"folder": next(Path().glob(f"**/{uri.rpartition('/')[2]}/artifacts"))}, is_new=True
    )
    yield Step("upgrade", {}, is_new=True)
    yield Step(
        "repository add",
        {"data": table_file(rows, seed=2)},
    )
    yield Step("repository list", {})
    yield Step("repository export", {"file": "tasks.json"})
    yield Step("repository seed", {"file": "tasks.json"}, {"repository_experiment": "b"}, "a file")
    yield Step("repository forget", {"task": table_file(rows, seed=2).stem})
    yield Step("clean", {}, {"older_than": "0h", "yes": True}, is_new=True)


def _story(
    rows: int, steps: Callable[..., Iterator[Step]], run: Callable[[Step], Timed | None]
) -> Iterator[tuple[str, Timed]]:
    """A suggestion on an empty store, and then the `steps` that `run` does not skip."""
    with in_new_folder():
        first = Step("suggest", {"data": table_file(rows)}, {"target": LABEL, "json": True})
        yield "suggest, on an empty store", (taken := run(first))
        result = json.loads(taken.output)
        for step in steps(rows, result["run_id"], result["model_uri"]):
            if taken := run(step):
                yield step.title, taken


def _beside_the_release(rows: int, steps: Callable[..., Iterator[Step]]) -> None:
    def released(step: Step) -> Timed | None:
        return None if step.is_new else timed(*step.typed(), side=RELEASE)

    before = dict(_story(rows, steps, released))
    for title, taken in _story(rows, steps, lambda step: timed(*step.typed())):
        then = before.get(title)
        ratio = f", {taken.seconds / then.seconds:.2f} of the release's" if then else ""
        _show(title, taken, ratio)


def _show(title: str, taken: Timed, more: str = "") -> None:
    use = f"{taken.processor_seconds:.1f} processor s, {taken.gigabytes:.2f} GB"
    show(title, taken.seconds, use + more)


def commands() -> None:
    for title, words in {
        "import mlflow": ("-c", "import mlflow"),
        "import metacleo": ("-c", "import metacleo"),
        "--help": (*METACLEO, "--help"),
    }.items():
        _show(title, min(timed(*words) for _ in range(3)))
    _beside_the_release(SMALL, _all)


def large() -> None:
    _beside_the_release(LARGE, _on_a_table)


def launcher() -> None:
    for title, taken in _story(SMALL, _all, lambda step: timed(*step.launched())):
        _show(f"mlflow run: {title}", taken)


def whole_seed() -> None:
    taken = timed(*METACLEO, "repository", "seed")
    size = sum(512 * path.stat().st_blocks for path in Path().rglob("*"))
    _show("repository seed", taken, f", {size / 1e6:.0f} MB on disk. {taken.output.strip()}")
