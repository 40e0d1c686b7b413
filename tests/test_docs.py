import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize(("page", "result"), [("python.md", "model"), ("production.md", "study")])
def test_the_example_runs(page, result):
    (example,) = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    names = {}
    exec(example, names)
    assert (names[result].best_value if result == "study" else names[result].score_) > 0.9
