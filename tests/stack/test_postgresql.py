"""Tables in a real PostgreSQL."""

import subprocess
from datetime import date
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory

import pandas as pd
import pytest
from sqlalchemy import NullPool, create_engine

from metacleo import MetaCLEOError, read_table
from metacleo.sources.destinations import write_output
from tests.cli.commands import answer
from tests.database_cases import DatabaseCases, execute
from tests.stack.native import postgres
from tests.stores import store, work_in  # noqa: F401

PASSWORD = "open-sesame"


@pytest.fixture(scope="module")
def server():
    with TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": name}
        with postgres(Path(name, "postgres"), {"POSTGRES_PASSWORD": PASSWORD}, quiet) as client:
            yield f"postgresql://mlflow:{PASSWORD}@127.0.0.1:{client['PGPORT']}"


@pytest.fixture
def url(server):
    name = f"d{token_hex(4)}"
    engine = create_engine(f"{server}/mlflow", poolclass=NullPool, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"create database {name}")
    return f"{server}/{name}"


class TestPostgreSQL(DatabaseCases):
    def check_secrets(self, url, printed, folder):
        files = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
        assert url.replace(f":{PASSWORD}", "").encode() in b"".join(files)
        assert PASSWORD.encode() not in b"".join([*files, *map(str.encode, printed)])


@pytest.mark.parametrize("driver", ["postgresql+psycopg", "postgresql+psycopg2"])
def test_its_own_types_are_read_and_written_back(url, driver):
    url = url.replace("postgresql", driver)
    execute(
        url,
        "create schema sales",
        """create view sales.v as select true as b, date '2024-01-31' as d,
        timestamptz '2024-01-31 12:00+02' as z, 12345678901234567890123::numeric as long,
        'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid as u, array[1.5, 2] as v""",
    )
    table = read_table(url, table="sales.v")
    plain = {
        "b": True,
        "d": date(2024, 1, 31),
        "z": pd.Timestamp("2024-01-31 10:00Z"),
        "long": "12345678901234567890123",
        "u": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
    }
    assert table.to_dict("records") == [plain | {"v": [1.5, 2]}]
    write_output([table], f"{url}#sales.copy")
    assert read_table(f"{url}#sales.copy").to_dict("records") == [plain | {"v": "[1.5, 2.0]"}]


def test_a_wrong_password_is_not_shown(url):
    with pytest.raises(MetaCLEOError, match="authentication failed") as caught:
        read_table(url.replace(PASSWORD, "not-hers"), table="t")
    assert "not-hers" not in str(caught.value)


def test_it_is_a_store_under_its_plain_name(url, tmp_path, monkeypatch):
    work_in(tmp_path, monkeypatch)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
    result = answer("suggest", "sklearn:iris", "--time-budget", 1, "--register", "m")
    assert (result["registered"]["version"], result["remembered"]) == (1, True)
