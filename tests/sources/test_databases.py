import pytest

from metacleo import MetaCLEOError, read_table
from metacleo.sources.locations import described
from tests.database_cases import DatabaseCases
from tests.servers import free_ports
from tests.stores import store  # noqa: F401


class TestSQLite(DatabaseCases):
    @pytest.fixture
    def url(self, tmp_path):
        return f"sqlite:///{tmp_path}/our data.db"


def test_a_misspelt_file_is_not_created(tmp_path):
    with pytest.raises(MetaCLEOError, match="no SQLite file"):
        read_table(f"sqlite:///{tmp_path}/absent.db", table="t")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("postgresql://ann:se#sa/me@127.0.0.1:{port}/db#t", "database failed"),
        ("postgresql://ann:open sesame@127.0.0.1:{port}/db#t", "database failed"),
        ("postgresql://ann:open@sesame@127.0.0.1:{port}/db#t", "%40"),
        ("postgresql://127.0.0.1:{port}/db?user=ann&password=sesame#t", "database failed"),
        ("postgresql://ann:sesame@127.0.0.1:port/db#t", "has the form"),
        ("postgres://ann:sesame@127.0.0.1:{port}/db#t", "no kind of database"),
        ("mssql+pyodbc:///?odbc_connect=UID%3Dann%3BPWD%3Dsesame#t", "'pyodbc'"),
    ],
)
def test_a_bad_address_is_one_message_without_its_password(address, cause):
    with pytest.raises(MetaCLEOError, match=cause) as caught:
        read_table(address.format(port=free_ports(1)[0]))
    assert "sesame" not in str(caught.value)
    assert "sa/me" not in str(caught.value)


def test_an_address_is_written_down_with_all_but_its_secrets():
    address = "postgresql://ann:a#b@db:5/shop?sslmode=require&sslpassword=c#sales.orders"
    assert described(address) == "postgresql://ann@db:5/shop?sslmode=require#sales.orders"
