"""One row of a file shows less than the training table did. The model's reading decides."""

import numpy as np
import pandas as pd

from metacleo import MetaCLEOClassifier, read_table
from metacleo.jobs.predict import predict


def test_a_lone_row_is_read_as_the_training_rows_were(tmp_path):
    rng = np.random.default_rng(0)
    years, prices = rng.integers(15, 100, 200), rng.integers(500, 3000, 200)
    prices[0], years[0] = 2345, 22
    table = pd.DataFrame(
        {
            "born": [f"15/06/{year}" for year in years],
            "price": [f"{price:,}".replace(",", ".") for price in prices],
            "version": ["1.10", *rng.choice(["1.1", "1.10", "1.2"], 199)],
            "share": 0.5 + rng.integers(5, size=200),
        }
    )
    table.to_csv(tmp_path / "all.csv", sep=";", index=False)
    table[:1].to_csv(tmp_path / "one.csv", sep=";", index=False)
    risk = years / 30 + prices / 900 + (table.version == "1.10") + rng.normal(size=200)
    X = read_table(tmp_path / "all.csv")
    model = MetaCLEOClassifier(time_budget=5, n_jobs=1).fit(X, risk > 4)
    model.save(tmp_path / "model")
    plain = table[:1].assign(born="1922-06-15", price=2345)
    found = predict(str(tmp_path / "model"), tmp_path / "one.csv")
    np.testing.assert_allclose(found.iloc[:, 1:], model.predict_proba(plain))
