"""What must hold in every database. A subclass gives the fixture `url`, of an empty one."""

import io
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import NullPool, create_engine, inspect

from metacleo import MetaCLEOError, read_table
from metacleo.sources.destinations import write_output
from metacleo.sources.streaming.batches import batches
from tests.cli.commands import answer, customers, refusal, run


def execute(url, *statements):
    with create_engine(url, poolclass=NullPool).begin() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


def fill(url, **tables):
    for name, frame in tables.items():
        frame.to_sql(name, create_engine(url, poolclass=NullPool), index=False)


def tables_of(url):
    return inspect(create_engine(url, poolclass=NullPool)).get_table_names()


class DatabaseCases:
    def test_a_table_keeps_its_values_in_the_order_of_its_key(self, url, monkeypatch):
        monkeypatch.setattr("metacleo.sources.databases.reading._PART_CELLS", 5)
        execute(
            url,
            'create table "my ""t""; x" (k int primary key, id bigint, code text, cost '
            "numeric(8, 2), late int)",
            """insert into "my ""t""; x" values (3, null, 'None', null, 4),
            (1, 9007199254740993, '007', 1.25, null), (2, 5, null, 2, null)""",
        )
        expected = pd.DataFrame(
            {
                "k": [1, 2, 3],
                "id": pd.array([2**53 + 1, 5, None], "Int64"),
                "code": ["007", None, "None"],
                "cost": [1.25, 2, None],
                "late": pd.array([None, None, 4], "Int64"),
            }
        )
        pd.testing.assert_frame_equal(read_table(url, table='my "t"; x'), expected)
        pd.testing.assert_frame_equal(read_table(f'{url}#my "t"; x', table="other"), expected)

    def test_a_query_is_run_as_typed_and_changes_nothing(self, url):
        fill(url, t=pd.DataFrame({"a": ["x:y 5%", "z"]}))
        found = read_table(url, query="select a, a from t where a like '%:y%';")
        assert found.to_dict("list") == {"a": ["x:y 5%"], "a.1": ["x:y 5%"]}
        for query in ("drop table t", "delete from t returning a"):
            with pytest.raises(MetaCLEOError, match="database failed"):
                read_table(url, query=query)
        assert len(read_table(url, table="t")) == 2

    def test_rows_are_worked_on_before_the_last_is_fetched(self, url, monkeypatch):
        monkeypatch.setattr("metacleo.sources.databases.reading._PART_CELLS", 100)
        execute(url)
        endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n"
        with closing(batches(url, {"query": endless})) as parts:
            assert next(parts).frame.i.tolist() == list(range(1, 101))

    @pytest.mark.parametrize(
        ("options", "cause"),
        [
            ({}, "It has 'customers'"),
            ({"table": "custmers"}, "closest is 'customers'"),
            ({"table": "customers", "query": "select 1"}, "not both"),
            ({"query": "select age from customers where age < 0"}, "no rows"),
            ({"query": "select absent from customers"}, "absent"),
        ],
    )
    def test_a_fault_is_named(self, url, options, cause):
        fill(url, customers=customers(5))
        with pytest.raises(MetaCLEOError, match=cause):
            read_table(url, **options)

    def test_a_failed_write_leaves_the_old_rows_and_no_new_table(self, url, monkeypatch):
        monkeypatch.setattr("metacleo.sources.databases.writing._PART_ROWS", 2)
        execute(url, "create table old (n int check (n < 4))", "insert into old values (0)")
        for if_exists in ("replace", "append"):
            with pytest.raises(MetaCLEOError, match="Cannot write to"):
                write_output(
                    [pd.DataFrame({"n": [1, 2, 3]}), pd.DataFrame({"n": [4]})],
                    f"{url}#old",
                    if_exists,
                )
        with pytest.raises(MetaCLEOError, match="Cannot write to"):
            write_output([pd.DataFrame({"t": ["a", "b", "\ud800"]}, dtype=object)], f"{url}#new")
        assert read_table(f"{url}#old").n.tolist() == [0]
        assert tables_of(url) == ["old"]

    def test_every_command_reads_a_table_and_predict_writes_one(self, url, store):
        fill(url, old=customers(), held=customers(40, seed=2), new=customers(200, seed=1))
        label = ("--target", "has left")
        assert answer("profile", url, "--table", "old", *label)["rows"] == 150
        fit = ("suggest", url, "--query", "select * from old", *label, "--time-budget", 1)
        assert "training rows" in refusal(*fit, "--test", url)
        shown = run(*fit, "--test", f"{url}#held", "--register", "m", "--no-remember")
        retrained = run("retrain", "models:/m/1", url, "--table", "new", "--no-remember")
        assert "neither trained on" in retrained.stdout

        customers(200, seed=1).to_csv("new.csv", index=False)
        printed = run("predict", "models:/m/1", "new.csv", "--keep", "id").stdout
        expected = pd.read_csv(io.StringIO(printed)).replace("'=no", "=no")
        predict = ("predict", "models:/m/1", url, "--table", "new", "--keep", "id", "--output")
        written = run(*predict, f"{url}#scores")
        assert "--if-exists" in refusal(*predict, f"{url}#scores")
        assert "overwritten" in refusal(*predict, f"{url}#new", "--if-exists", "replace")
        assert "no column" in refusal(*predict, f"{url}#old", "--if-exists", "replace")
        run(*predict, f"{url}#scores", "--if-exists", "append")
        assert len(read_table(f"{url}#scores")) == 400
        run(*predict, f"{url}#scores", "--if-exists", "replace")
        pd.testing.assert_frame_equal(read_table(f"{url}#scores"), expected)
        self.check_secrets(url, [shown.output, retrained.output, written.output], Path())

    def check_secrets(self, url, printed, folder):
        """For a database that has a password."""
