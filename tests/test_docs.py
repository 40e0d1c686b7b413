"""The manual's `sh` and `python` blocks, run beside the example tables, the tutorial's first."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest

from metacleo.tracking.store import Store
from tests.cli.commands import run
from tests.plugins import write_package
from tests.servers import METACLEO, MLFLOW, serving
from tests.stores import work_in

PROJECT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]}


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", PAGES[page].read_text(), re.S | re.M)


def follow(page):
    """Returns what its commands printed."""
    names, printed = {}, []
    with ExitStack() as started:
        for language, block in blocks(page):
            if language == "python":
                exec(block, names)
                continue
            for program, *words in (
                shlex.split(line, comments=True) for line in block.splitlines()
            ):
                if program == "metacleo":
                    result = run(*words)
                    assert result.exit_code == 0, result.stderr
                    printed.append(result.stdout)
                elif words[:2] == ["models", "serve"]:
                    address = started.enter_context(serving(*words))
                elif program == "mlflow":
                    subprocess.run([*MLFLOW, words[0], PROJECT, *words[2:]], check=True)
                else:
                    words = [word.replace("localhost:5001", address) for word in words]
                    printed.append(subprocess.check_output([program, *words], text=True))
    return printed


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        work_in(tmp_path_factory.mktemp("manual"), patch)
        for folder in (".", "examples"):  # the tutorial works in that folder, the README above it
            shutil.copytree(PROJECT / "examples", folder, dirs_exist_ok=True)
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        yield follow("tutorial.md")


def test_the_tutorial_ends_with_a_served_and_retrained_model(tutorial):
    suggested, _, _, served, evaluated, retrained = tutorial
    assert "'customer_id' is left out" in suggested
    assert "'exit_survey' is filled in only where the label is 'yes'" in suggested
    scores = pd.read_csv("scores.csv").drop(columns="customer_id")
    pd.testing.assert_frame_equal(pd.DataFrame(json.loads(served)["predictions"]), scores)
    calls = pd.read_csv("calls.csv")
    assert calls.probability_yes.tolist() == scores.probability_yes.nlargest(20).tolist()
    assert calls.reason_1.str.match("calls = |plan = basic|monthly_spend = |joined = ").all()
    assert "does as promised" in evaluated
    assert "neither trained on" in retrained
    assert Store().client.get_model_version("churn", "2")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page not in ("tutorial.md", "extending.md") and blocks(page)]
)
def test_the_page_can_be_followed(tutorial, page):
    assert all("Traceback" not in text for text in follow(page))


def test_the_example_package_takes_part_in_a_suggestion(tutorial, tmp_path):
    write_package(tmp_path)
    words = [*METACLEO, "suggest", "sklearn:iris", "--no-remember", "--json"]
    result = json.loads(
        subprocess.check_output(words, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    )
    where = "params.fusion = 'geometric_mean' and tags.`metacleo.kind` = 'candidate'"
    (candidate,) = Store().runs(Store().experiment("metacleo").experiment_id, where)
    assert candidate.data.tags["mlflow.parentRunId"] == result["run_id"]
    assert "bagged_trees" in candidate.data.params["learners"]


@pytest.mark.parametrize(
    "page", [*PAGES.values(), PROJECT / "CONTRIBUTING.md"], ids=lambda page: page.name
)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles}
