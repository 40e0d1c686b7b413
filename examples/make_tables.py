"""Writes the tables in this folder. They are made up: no row describes a real customer."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 2000


def customers(random: np.random.Generator) -> pd.DataFrame:
    days = pd.to_timedelta(random.integers(0, 3 * 365, ROWS), "D")
    table = pd.DataFrame(
        {
            "customer_id": [f"C{number}" for number in random.permutation(9000)[:ROWS] + 1000],
            "joined": pd.Timestamp("2022-01-01") + days,
            "plan": random.choice(["basic", "plus", "pro"], ROWS, p=[0.4, 0.35, 0.25]),
            "region": random.choice(["north", "east", "south", "west"], ROWS),
            "monthly_spend": random.gamma(4, 15, ROWS).round(2),
            "calls": random.poisson(2, ROWS),
        }
    )
    came_for_the_sale = table.joined.dt.month >= 11
    risk = table.calls + 2 * (table.plan == "basic") + 2 * came_for_the_sale
    leaves = risk - table.monthly_spend / 20 + random.logistic(0, 0.6, ROWS) > 1.5
    # A leak: it is known only once the customer has left.
    table["exit_survey"] = pd.Series(random.choice(["price", "service"], ROWS)).where(leaves)
    table["churned"] = np.where(leaves, "yes", "no")
    for column in ("region", "monthly_spend"):
        table[column] = table[column].mask(random.random(ROWS) < 0.06)
    return table


if __name__ == "__main__":
    table, folder = customers(np.random.default_rng(0)), Path(__file__).parent
    table[:1000].to_csv(folder / "customers.csv", index=False)
    table[300:1800].to_csv(folder / "february.csv", index=False)
    table[1800:].drop(columns=["exit_survey", "churned"]).to_csv(folder / "new.csv", index=False)
