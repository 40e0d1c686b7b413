"""Running commands in this process, and a small table to run them on."""

import json

import numpy as np
import pandas as pd
from click.testing import CliRunner

from metacleo.cli import main


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def answer(*words):
    result = run(*words, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def refusal(*words):
    """The one message of a command that must end with exit status 2."""
    result = run(*words)
    assert (result.exit_code, result.stdout) == (2, "")
    (message,) = [line for line in result.stderr.splitlines() if line.startswith("Error: ")]
    return message


def customers(rows=150, seed=0):
    random = np.random.default_rng(seed)
    age, plan = random.integers(18, 80, rows), random.choice(["basic", "plus", "None"], rows)
    leaves = (age - 49) / 12 + (plan == "basic") + random.normal(size=rows) > 0
    return pd.DataFrame(
        {
            "id": [f"C{seed}{row:04}" for row in range(rows)],
            "age": age,
            "[red]plan": plan,
            "spend\x1b[2J": random.gamma(2, 30, rows).round(2),
            "has left": np.where(leaves, "yes", "=no"),
        }
    )
