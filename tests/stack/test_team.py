"""Several users of one server, with PostgreSQL and S3 behind it."""

import io
import json
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import boto3
import pandas as pd
import pytest
import requests
from mlflow.entities import ViewType

from metacleo import MetaCLEOError, read_table
from metacleo.jobs.suggest import suggest
from metacleo.tracking.past_tasks.repository import open_repository
from metacleo.tracking.store import Store
from tests.cli.commands import answer, customers, refusal, run
from tests.servers import METACLEO, MLFLOW, relay, running
from tests.stack.native import postgres_program
from tests.stores import SmallSeed, runs_of

QUICK = ("--target", "has left", "--time-budget", 2)


@pytest.fixture
def s3(stack):
    keys = stack.s3["AWS_ACCESS_KEY_ID"], stack.s3["AWS_SECRET_ACCESS_KEY"]
    return boto3.Session(*keys).client("s3", endpoint_url=stack.s3["MLFLOW_S3_ENDPOINT_URL"])


def unlike_the_others(prefix, rows=150, seed=0):
    """A table that is no version of another test's."""
    return customers(rows, seed).rename(columns=lambda n: n if n == "has left" else prefix + n)


def stored_names():
    return {task["name"] for task in answer("repository", "list")["tasks"] if task["stored"]}


def test_one_user_registers_from_s3_and_another_builds_on_it(stack, become, s3):
    become("ann", **stack.s3)
    s3.create_bucket(Bucket="tables")
    s3.put_object(Bucket="tables", Key="it's 100%.csv", Body=customers().to_csv(index=False))
    first = answer("suggest", "s3://tables/it's 100%.csv", *QUICK, "--register", "it's 100%")
    assert (first["registered"]["alias"], first["remembered"]) == ("champion", True)
    champion, table = "models:/it's 100%@champion", "s3://tables/it's 100%.csv"
    run("predict", champion, table, "--output", "s3://tables/scores.parquet")
    scores = s3.get_object(Bucket="tables", Key="scores.parquet")["Body"].read()
    assert "overwritten" in refusal("predict", champion, table, "--output", table)
    assert "Not Found" in refusal("predict", champion, "s3://tables/absent.csv")
    s3.put_object(Bucket="tables", Key="it's more.csv", Body=customers(9).to_csv(index=False))
    assert len(read_table("s3://tables/it's *.csv")) == 159

    become("bob")
    assert stored_names() >= {task.name for task in SmallSeed().tasks()}
    customers().to_csv("old.csv", index=False)
    customers(500, seed=1).to_csv("new.csv", index=False)
    second = answer("suggest", "new.csv", *QUICK, "--no-remember")
    assert second["neighbors"][0]["task"] == "it's 100%"
    scored = pd.read_csv(io.StringIO(run("predict", champion, "old.csv").stdout))
    assert scored.probability_yes.tolist() == pytest.approx(
        pd.read_parquet(io.BytesIO(scores)).probability_yes.tolist()
    )
    assert answer("register", second["run_id"], "it's 100%")["alias"] == "challenger"
    assert answer("register", second["run_id"], "it's 100%", "--promote")["alias"] == "champion"


def test_nothing_is_open_without_a_login_and_a_wrong_one_is_named(stack, become):
    search = f"{stack.address}/api/2.0/mlflow/experiments/search?max_results=1"
    for host in ("localhost:5000", "mlflow:5000"):
        assert requests.get(search, headers={"Host": host}).status_code == 401
    assert requests.get(f"{stack.s3['MLFLOW_S3_ENDPOINT_URL']}/mlflow").status_code == 403
    become("ann", MLFLOW_TRACKING_URI=f"{stack.address}/", MLFLOW_TRACKING_PASSWORD="not-hers")
    message = refusal("suggest", "absent.csv", *QUICK)
    assert "refused the login" in message
    assert "not-hers" not in message


def test_a_reader_gets_a_suggestion_and_changes_nothing_shared(become):
    become("rita")
    before, result = (
        stored_names(),
        answer("suggest", "sklearn:wine", "--strategy", "nearest", "--top-h", 1),
    )
    logged = Store().client.get_run(result["run_id"])
    assert Store().client.get_experiment(logged.info.experiment_id).name == "metacleo-rita"
    assert result["leaderboard"][0]["task"] == result["neighbors"][0]["task"]
    assert "memory" in {warning["kind"] for warning in result["warnings"]}
    assert "403" in refusal("repository", "forget", min(before))
    assert stored_names() == before


def test_direct_artifacts_and_a_login_in_the_address_leave_no_secret(stack, become, s3):
    address = stack.address.replace("://", f"://ann:{stack.secrets['ann']}@")
    become("ann", **stack.s3, MLFLOW_TRACKING_URI=address, MLFLOW_TRACKING_PASSWORD="")
    for name in ("direct", "direct `past` 100%'"):
        Store().client.create_experiment(name, "s3://mlflow/direct")
    customers().to_csv("table.csv", index=False)
    where = ("--experiment", "direct", "--repository-experiment", "direct `past` 100%'")
    done = subprocess.run(
        [*METACLEO, "suggest", "table.csv", *map(str, QUICK), *where, "--repository", address],
        capture_output=True,
        check=True,
    )
    (model_uri,) = [word for word in done.stdout.decode().split() if word.startswith("models:/")]
    assert len(run("predict", model_uri, "table.csv").stdout.splitlines()) == 151

    pages = s3.get_paginator("list_objects_v2").paginate(Bucket="mlflow", Prefix="direct/")
    keys = [one["Key"] for page in pages for one in page["Contents"]]
    assert any(key.endswith("report.html") for key in keys)
    files = [s3.get_object(Bucket="mlflow", Key=key)["Body"].read() for key in keys]
    dump = subprocess.check_output([postgres_program("pg_dump")], env=os.environ | stack.database)
    local = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    logs = [done.stdout, done.stderr, (stack.folder / "servers.log").read_bytes()]
    everything = b"".join([dump, *files, *local, *logs])
    secret = {name for name, value in stack.secrets.items() if value.encode() in everything}
    assert not secret


def test_a_forgotten_task_stays_gone_after_garbage_collection(stack, become):
    become("admin")
    task = SmallSeed().tasks()[0]
    assert "Forgot" in run("repository", "forget", task.task_id).stdout
    uri = stack.database["MLFLOW_BACKEND_STORE_URI"]
    stack.as_admin(*MLFLOW, "gc", "--backend-store-uri", uri, **stack.database)
    names = {one.info.run_name for one in runs_of(Store(), "task", ViewType.ALL)}
    assert task.name not in names
    become("bob")
    assert "Nothing" in run("repository", "seed", stack.folder / "seed").stdout
    assert task.task_id not in {one.task_id for one in open_repository().tasks()}


def test_five_suggestions_at_once_lose_no_run_and_import_nothing_twice(become, tmp_path):
    become("ann")
    unlike_the_others("five ").to_csv("five.csv", index=False)
    where = ("--experiment", "five", "--repository-experiment", "five's past")
    words = [*METACLEO, "suggest", "five.csv", *QUICK, *where, "--top-h=1", "--n-jobs=1", "--json"]
    with ExitStack() as started:
        users = []
        for number in range(5):  # with a cache each, as on five machines
            own = {
                "XDG_CACHE_HOME": str(tmp_path / str(number)),
                "MLFLOW_HTTP_REQUEST_TIMEOUT": "120",
            }
            users.append(
                started.enter_context(running(words, env=os.environ | own, stdout=subprocess.PIPE))
            )
        results = [json.loads(user.communicate()[0]) for user in users]
    store = Store()
    logged = store.runs(
        store.experiment("five").experiment_id, "tags.`metacleo.kind` = 'suggestion'"
    )
    assert {one.info.run_id: one.info.status for one in logged} == {
        result["run_id"]: "FINISHED" for result in results
    }
    assert sum(result["remembered"] for result in results) == 1
    past = store.experiment("five's past")
    names = [one.info.run_name for one in store.runs(past.experiment_id, "", ViewType.ALL)]
    assert len(names) == len(set(names)) > 14
    assert not [tag for tag in past.tags if "writing" in tag]


@pytest.mark.parametrize("failing", ["MLFLOW_TRACKING_URI", "MLFLOW_S3_ENDPOINT_URL"])
def test_after_an_outage_the_model_is_kept_and_one_command_logs_it(stack, become, failing):
    settings = stack.login("ann") | stack.s3
    become("ann", **settings, MLFLOW_HTTP_REQUEST_MAX_RETRIES="0", AWS_MAX_ATTEMPTS="1")
    Store().client.create_experiment(failing, "s3://mlflow/outage")
    unlike_the_others(failing, seed=len(failing)).to_csv(f"{failing}.csv", index=False)
    with relay(settings[failing]) as (address, cut), pytest.raises(MetaCLEOError) as caught:
        become("ann", **settings | {failing: address})
        outputs = {"experiment": failing, "register": failing, "on_result": lambda result: cut()}
        suggest(f"{failing}.csv", "has left", {"time_budget": 2}, **outputs)
    (folder,) = Path.cwd().glob("metacleo-*")
    assert f"metacleo log {folder}" in caught.value.__notes__[0]
    kept = run("predict", folder, f"{failing}.csv").stdout

    become("ann", **settings)
    logged = answer("log", folder)
    assert folder.name == f"metacleo-{logged['run_id']}"
    assert Store().client.get_run(logged["run_id"]).info.status == "FINISHED"
    assert run("predict", f"models:/{failing}@champion", f"{failing}.csv").stdout == kept
    assert failing in stored_names()


def test_a_backup_restores_every_run(stack, become):
    become("admin", **stack.database)
    subprocess.run([postgres_program("pg_dump"), "-Fc", "-f", "database.dump"], check=True)
    subprocess.run([postgres_program("createdb"), "restored"], check=True)
    subprocess.run([postgres_program("pg_restore"), "-d", "restored", "database.dump"], check=True)
    restored = Store(stack.database["MLFLOW_BACKEND_STORE_URI"].removesuffix("mlflow") + "restored")
    original, copy = (
        [one.data.tags for one in runs_of(s, "ensemble")] for s in (Store(), restored)
    )
    assert copy == original != []


def test_three_users_create_one_postgresql_store_at_once(stack, become):
    become("admin", **stack.database)
    subprocess.run([postgres_program("createdb"), "new"], check=True)
    uri = stack.database["MLFLOW_BACKEND_STORE_URI"].removesuffix("mlflow") + "new"
    environment = os.environ | {"MLFLOW_TRACKING_URI": uri}
    users = [subprocess.Popen([*METACLEO, "repository", "export"], env=environment) for _ in "abc"]
    assert [user.wait() for user in users] == [0, 0, 0]
