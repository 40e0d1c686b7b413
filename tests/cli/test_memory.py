import json
from pathlib import Path

from tests.cli.commands import customers, refusal, run
from tests.stores import runs_of

SECRETS = (b"[red]plan", b"basic", b"C00001")


def suggested(table, name):
    table.to_csv(name, index=False)
    return json.loads(run("suggest", name, "--target", "has left", "--json").stdout)


def stored(*options):
    tasks = json.loads(run("repository", "list", "--json", *options).stdout)["tasks"]
    return {task["name"] for task in tasks if task["stored"]}


def test_a_table_is_remembered_once_found_next_month_exported_and_forgotten(store):
    january, again = suggested(customers(), "january.csv"), suggested(customers(), "copy.csv")
    assert (january["remembered"], again["remembered"]) == (True, False)
    assert (again["neighbors"], again["recipe"]) == (january["neighbors"], january["recipe"])

    february = suggested(customers(200, seed=1).assign(region="north"), "february.csv")
    assert february["neighbors"][0]["task"] == "january"
    assert "earlier version" in february["neighbors"][0]["reason"]

    march = suggested(customers(151).assign(region="north"), "march.csv")
    assert march["neighbors"][0]["task"] == "february"
    assert "january" not in [row["task"] for row in march["neighbors"]]  # it is the same task

    elsewhere = ("--repository-experiment", "elsewhere")
    run("repository", "export", "tasks.json")
    logged = str([one.data for kind in ("task", "ensemble") for one in runs_of(store, kind)])
    for secret in SECRETS:
        assert secret not in Path("tasks.json").read_bytes() + logged.encode()
    run("repository", "seed", "tasks.json", *elsewhere)
    assert stored(*elsewhere) == stored() >= {"january"}

    assert "'january'" in refusal("repository", "forget", "janury")
    assert "3 versions" in run("repository", "forget", "january").stdout
    assert "Nothing" in run("repository", "seed", "tasks.json").stdout
    assert not suggested(customers(), "january.csv")["remembered"]
    assert "january" not in stored()
    assert "not a repository export" in refusal("repository", "seed", "january.csv")
