"""What a colleague reads in MLflow's UI, in a real browser, behind logins and with S3 artifacts."""

import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from metacleo.tracking.store import Store
from tests.cli.commands import run
from tests.stores import runs_of, work_in
from tests.stories import ODD, tell_stories

_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def told(stack, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        work_in(tmp_path_factory.mktemp("stories"), patch)
        for key, value in stack.login("ann").items():
            patch.setenv(key, value)
        yield tell_stories()


@pytest.fixture(scope="module")
def page(stack):
    def is_elsewhere(address):  # MLflow's assistant would look for programs on this machine
        return "/assistant" in address or not address.startswith(stack.address)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=_OFFLINE
        )
        login = {"username": "ann", "password": stack.secrets["ann"]}
        size = {"width": 1500, "height": 1400}
        page = browser.new_page(http_credentials=login, viewport=size, base_url=stack.address)
        page.route(is_elsewhere, lambda route: route.abort())
        yield page


def open_run(page, run_id):
    experiment_id = Store().client.get_run(run_id).info.experiment_id
    page.goto(f"/#/experiments/{experiment_id}/runs/{run_id}")
    sees(page, run_id)


def follow(page, label):
    """A link of a description, which a click would open in another tab."""
    link = page.locator("a[target='_blank'][href^='#/']").filter(has_text=label).first
    page.goto("/" + link.get_attribute("href"))


def sees(page, *texts):
    for text in texts:
        expect(page.locator("body")).to_contain_text(text)
    if folder := os.environ.get("METACLEO_SCREENSHOTS"):
        page.screenshot(path=Path(folder, re.sub(r"\W+", "-", texts[0])[:40] + ".png"))


def test_a_suggestion_tells_its_score_and_leads_to_all_that_came_of_it(told, page):
    run_id, score = told.first["run_id"], f"Expect accuracy {told.first['score']:.3f}"
    open_run(page, run_id)
    sees(page, f"Predicts {ODD}. {score}", "Created byann", "ranked by brier")
    assert not page.locator(
        "img[src='x'], a[href='#x'], a[href*='a.test'], a[href*='/ann']"
    ).count()
    for label, texts in {
        "The model": ["About this logged model", score, told.model, "may_*.csv (", "time_budget"],
        "version 1 of": ["Version 1", score],
        "WINNER - ": ["The winner of", f"{run_id[:6]} WINNER"],
        told.first["neighbors"][0]["task"]: ["A past task", "held-out rows"],
        "may_*": ["It comes from this suggestion", "first choice"],
    }.items():
        open_run(page, run_id)
        follow(page, re.compile("^" + re.escape(label)))
        sees(page, *texts)
    follow(page, "first choice")
    sees(page, "Its model is not fitted")
    open_run(page, run_id)
    follow(page, "the report")
    expect(page.frame_locator("iframe").first.locator("body")).to_contain_text("may_*.csv")


def test_a_leak_is_named_on_a_version_that_was_made_in_the_ui(told, page):
    open_run(page, told.leaky["run_id"])
    follow(page, "The model")
    sees(page, "Suspected leak. Column 'letter'", "About this logged model")
    page.get_by_role("button", name="Register model").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("combobox").click()
    page.get_by_text("Create New Model").last.click()
    dialog.get_by_placeholder("Input a model name").fill("by hand")
    dialog.get_by_role("button", name="Register").click()
    expect(dialog).to_be_hidden()
    page.goto("/#/models/by%20hand/versions/1")
    sees(page, "Source Model:SUSPECTED LEAK", "Source Run:SUSPECTED LEAK")
    assert "'letter', which may give" in run("predict", "models:/by hand/1", "leaky.csv").stderr


def test_a_declined_promotion_gives_its_reasons_and_its_source(told, page):
    reasons = "Not promoted:", "No better than guessing."
    open_run(page, told.declined["run_id"])
    sees(page, *reasons)
    follow(page, "version 2 of")
    sees(page, "Version 2", *reasons)
    follow(page, "in may_*.csv")
    sees(page, "Retrained as NO BETTER THAN GUESSING", told.first["run_id"])


def test_a_refinement_draws_its_curve_above_the_meta_features(told, page):
    run_id = told.refined["run_id"]
    trial = next(
        one for one in runs_of(Store(), "trial") if one.data.tags["mlflow.parentRunId"] == run_id
    )
    open_run(page, trial.info.run_id)
    sees(page, "of a refinement tried")
    open_run(page, run_id)
    sees(page, "Refinement ran 4 of 4 trials", "It was refined from")
    page.get_by_role("tab", name="Model metrics").click()
    for chart in ("best_brier", "expected_accuracy"):
        expect(page.get_by_text(chart, exact=True).first).to_be_visible()
    sees(page, "best_brier")
