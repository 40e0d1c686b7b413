"""The text of descriptions. `tests/stack/test_ui.py` reads the pages themselves."""

import json

import pytest

from metacleo.tracking.pages import markdown as md
from metacleo.tracking.pages.linking import add_to_run
from tests.cli.commands import answer, run
from tests.samples import customers, fitted, houses
from tests.stores import runs_of


def test_a_long_page_is_cut_between_lines_and_leaves_room_for_links():
    page = md.page("First.", md.bullets("Many", [md.text("<" * 5000)] * 50))
    assert page.startswith("First.") and page.endswith(
        "&#60;…\n\nThe rest is left out for lack of room."
    )
    assert len(page) < md.MOST_CHARACTERS - 500


def test_a_users_text_cannot_begin_a_block():
    assert md.text("- a\n\n# b\x1b[2J") == "&#45; a &#35; b &#91;2J"


def test_a_link_is_added_once_below_what_the_user_wrote(store):
    tags = {md.DESCRIPTION: "Mine."}
    run_id = store.new_run(store.experiment("ours").experiment_id, "run", tags).info.run_id
    for line in ("A link.", "A link.", "x" * 5000):
        add_to_run(store, run_id, line)
    assert store.client.get_run(run_id).data.tags[md.DESCRIPTION] == "Mine.\n\nA link."


def test_a_winners_diversity_is_that_of_the_members_that_are_stored():
    for seed in range(1, 9):  # until one has lost members
        X, y = customers(200, seed)
        whole = fitted(X, y, time_budget=5, n_jobs=1)[0].winner
        (row, *_), recipe = whole.summary.leaderboard, whole.checked_recipe()
        if len(recipe.members) < row["fitted_members"]:
            break
    assert len(recipe.members) < row["fitted_members"]
    (alone,) = fitted(X, y, recipe, n_jobs=1)[0].winner.summary.leaderboard
    assert row["disagreement"] == pytest.approx(alone["disagreement"])


def test_the_runs_of_an_amount_agree_in_their_names_and_tell_of_an_alarm(store):
    X, y = houses(200)
    X.assign(worth=y).to_csv("houses.csv", index=False)
    fit = ("houses.csv", "--target", "worth", "--time-budget", 5, "--n-jobs", 1, "--refine", 2)
    result = answer("suggest", *fit, "--register", "prices", "--no-remember")
    parent = store.client.get_run(result["run_id"])
    (winner,) = [one for one in runs_of(store, "candidate") if "WINNER" in one.info.run_name]
    assert winner.data.metrics.items() < parent.data.metrics.items()
    assert winner.data.params["members"] == str(len(result["recipe"]["members"]))
    assert "score" not in winner.data.metrics
    assert parent.data.metrics["scores/expected_rmse"] == result["score"]
    trials = [one.data.metrics for one in runs_of(store, "trial") if one.data.metrics]
    assert trials and all(one.keys() == {"rmse", "relative_squared_error"} for one in trials)
    curve = store.client.get_metric_history(result["run_id"], "refinement/best_rmse")
    assert min(point.value for point in curve) == min(one["rmse"] for one in trials)

    model = store.client.get_logged_model(result["model_uri"].removeprefix("models:/"))
    assert json.loads(model.tags["mlflow.modelVersions"]) == [{"name": "prices", "version": 1}]
    X.assign(worth=y * 100).to_csv("cents.csv", index=False)
    assert run("evaluate", "models:/prices@champion", "cents.csv").exit_code == 3
    description = store.client.get_model_version("prices", "1").description
    assert description.startswith("**⚠ An evaluation raised an alarm:** [prices v1 on cents.csv]")
    assert f"Expect **rmse {result['score']:,.0f}**" in description
