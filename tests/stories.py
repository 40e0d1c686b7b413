"""A few weeks of a team's work, which fill a store with every kind of page."""

from types import SimpleNamespace

import numpy as np

from tests.cli.commands import answer, customers

# Markdown, HTML, a bare address, a mention and an emoji.
ODD = "<img src=x>**b**|[l](#x) www.a.test @ann :smile: _i_"


def tell_stories(model="it's 100% churn", experiment="stories"):
    """The answers of the commands, which ran in the current folder and store."""
    table, random = customers(300).rename(columns={"has left": ODD}), np.random.default_rng(0)
    where = ("--experiment", experiment, "--repository-experiment", f"{experiment}' past")
    quick = ("--time-budget", 2, "--n-jobs", 1, "--top-h", 1, *where)
    table.to_csv("may_*.csv", index=False)
    first = answer("suggest", "may_*.csv", "--target", ODD, *quick, "--register", model)
    trials = ("--trials", 4, "--time-budget", 60)  # however slow the machine, all of them run
    refined = answer("refine", first["run_id"], "may_*.csv", *trials, "--no-remember", *where)

    table.assign(**{ODD: random.permutation(table[ODD])}, id=table.id + "x").to_csv(
        "june.csv", index=False
    )
    declined = answer(
        "retrain", f"models:/{model}@champion", "june.csv", "--promote", "--no-remember", *where
    )

    leaves = (table[ODD] == "yes") ^ (random.random(len(table)) < 0.025)
    table.assign(letter=np.where(leaves, "sent", "none")).to_csv("leaky.csv", index=False)
    leaky = answer("suggest", "leaky.csv", "--target", ODD, *quick)
    return SimpleNamespace(
        model=model, first=first, refined=refined, declined=declined, leaky=leaky
    )
