"""The package that docs/extending.md shows, as if it were installed."""

import re
import tomllib
from pathlib import Path

_PAGE = Path(__file__).parents[1] / "docs" / "extending.md"
# The page shows their code, but not their entry points.
WITH_GRAPHS = {
    "metacleo.learners": {"centroids": "my_package:CENTROIDS"},
    "metacleo.fusions": {"root_mean_square": "my_package:RootMeanSquare"},
}


def write_package(folder):
    """It is installed wherever `folder` is on the path."""
    settings, *code = re.findall(r"^```\w+\n(.*?)^```", _PAGE.read_text(), re.S | re.M)
    (folder / "my_package.py").write_text("\n".join(code))
    (about := folder / "my_package-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: my-package\nVersion: 1\n")
    with (about / "entry_points.txt").open("w") as file:
        for group, points in tomllib.loads(settings)["project"]["entry-points"].items():
            lines = (f"{name} = {value}" for name, value in (points | WITH_GRAPHS[group]).items())
            print(f"[{group}]", *lines, sep="\n", file=file)
