"""Small seeded tables."""

import numpy as np
import pandas as pd

from metacleo.ensembles.recipe import Recipe
from metacleo.estimators import estimator_of
from metacleo.fitting import Start, fit_table
from metacleo.learners.member import Member
from metacleo.options import Options
from metacleo.repository.seed import SeedRepository
from metacleo.sampling.tables import TableRequest
from metacleo.sources.examples import Examples


def customers(rows=300, seed=0, share=0.4):
    """Numbers, gaps, categories and dates, and a label that depends on them."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.normal(45, 12, rows).round(1),
            "income": np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(10, 0.5, rows)),
            "plan": rng.choice(["basic", "plus", "pro", None], rows),
            "town": rng.choice([f"town {letter}" for letter in "abcdefghijklmno"], rows),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
        }
    )
    risk = (X.age - 45) / 6 + 2 * (X.plan == "basic") + rng.logistic(0, 0.7, rows)
    return X, pd.Series(np.where(risk > np.quantile(risk, 1 - share), "leaves", "stays"))


def houses(rows=400, seed=0):
    """Skewed prices in round thousands, which scatter more the higher they are."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "area": rng.lognormal(4.5, 0.45, rows).round(1),
            "age": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(0, 90, rows)),
            "district": rng.choice(["harbour", "hill", "old town"], rows),
        }
    )
    worth = 3 * X.area * np.where(X.district == "hill", 1.8, 1) * (1 - X.age.fillna(40) / 300)
    return X, pd.Series(1000 * np.round(worth * rng.lognormal(0, 0.15, rows)), name="price")


def reviews(rows=700, seed=0, classes=2):
    """Each class has many words of its own, and far commoner ones that say nothing drown them."""
    letters = np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), (330, 5))
    words = np.array(["".join(word) for word in letters])
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    telling = words[90 + rng.integers(240 // classes, size=(rows, 2)) * classes + y[:, None]]
    idle = words[rng.integers(90, size=(rows, 4))].repeat(2, axis=1)
    texts = [" ".join(rng.permutation(row)) for row in np.hstack([telling, idle])]
    return pd.DataFrame({"review": texts, "price": rng.normal(size=rows)}), pd.Series(y)


def fitted(X, y, recipe=None, journal=None, **options):
    """The whole result of a fit, perhaps of a given recipe, and the estimator that it makes."""
    examples = Examples(X, y, None, {})
    fit = fit_table(examples, Options(**options), SeedRepository(), Start(recipe), journal)
    return fit, estimator_of(fit.winner, **options)


def recipe_of(*learners, fusion="simple_average"):
    """Each is a learner's name, or a pair of that and a view."""
    members = [Member.middle(*([one] if isinstance(one, str) else one)) for one in learners]
    return Recipe(members=tuple(members), fusion=fusion)


def examples_in(data, target, **request):
    return TableRequest(data, target, **request).examples(Options(), use=None)
