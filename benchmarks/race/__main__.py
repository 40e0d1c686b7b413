"""Runs whatever results.csv lacks, prints the standings and draws docs/images/race.png."""

import argparse
import subprocess
import venv
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.race.peers import PEERS
from benchmarks.race.standings import draw, show, show_amounts
from benchmarks.race.track import (
    ON_AMOUNTS,
    Entry,
    Fitted,
    read_results,
    run,
    tasks_left,
    write_results,
)
from benchmarks.tasks import CACHE, ROOT
from metacleo import MetaCLEOClassifier, MetaCLEORegressor
from metacleo.repository.seed import SeedRepository

_PEERS = CACHE / "race" / "venv"


def metacleo(metric: str, entry: Entry) -> Callable[[], Fitted]:
    repository = SeedRepository([entry.family])
    # Only a full budget makes the warm-up import every learner.
    model = MetaCLEOClassifier(time_budget=60, metric=metric, repository=repository)

    def fit() -> Fitted:
        model.fit(entry.X, entry.y)
        return Fitted(model.predict, model.predict_proba)

    return fit


def metacleo_on_amounts(entry: Entry) -> Callable[[], Fitted]:
    model = MetaCLEORegressor(repository=SeedRepository([entry.family]))
    return lambda: Fitted(model.fit(entry.X, entry.y).predict)


def run_peers() -> None:
    python = _PEERS / "bin" / "python"
    if not (_PEERS / "installed").exists():
        venv.create(_PEERS, with_pip=True)
        requirements = Path(__file__).with_name("requirements.txt")
        subprocess.run([python, "-m", "pip", "install", "-qr", requirements], check=True)
        (_PEERS / "installed").touch()
    subprocess.run([python, "-m", "benchmarks.race.peers"], check=True, cwd=ROOT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--again",
        metavar="PREFIX",
        nargs="?",
        const="",
        help="Discard all results, or some contestants'.",
    )
    if (again := parser.parse_args().again) is not None:
        results = read_results()
        write_results(results[~results.contestant.str.startswith(again)])
    if any(map(tasks_left, PEERS)):  # their environment takes minutes to install
        run_peers()
    run(
        {
            "metacleo": partial(metacleo, "accuracy"),
            "metacleo, log loss": partial(metacleo, "log_loss"),
            "metacleo" + ON_AMOUNTS: metacleo_on_amounts,
        }
    )
    results = read_results()
    on_amounts = results.contestant.str.endswith(ON_AMOUNTS)
    show_amounts(results[on_amounts])
    show(results := results[~on_amounts])
    draw(results, ROOT / "docs" / "images" / "race.png")


if __name__ == "__main__":
    main()
