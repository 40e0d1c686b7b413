"""What is imported is declared, and not merely installed with something else."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
OURS = {"metacleo", "tests", "benchmarks", "unpacking"}


def imported(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("folder", "extras"),
    [("metacleo", ["dask", "text"]), ("tests", ["dask", "text", "dev", "stack"])],
)
def test_every_imported_package_is_declared(folder, extras):
    optional = [line for extra in extras for line in PROJECT["optional-dependencies"][extra]]
    lines = PROJECT["dependencies"] + optional
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    providers = packages_distributions()
    undeclared = {
        name
        for name in set(imported(folder)) - sys.stdlib_module_names - OURS
        if declared.isdisjoint(map(canonicalize_name, providers.get(name, [name])))
    }
    assert not undeclared
