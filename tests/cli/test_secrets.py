import socket

import pytest

from metacleo.errors import MetaCLEOError
from metacleo.tracking.connection.addresses import check_address
from tests.cli.commands import customers, refusal, run
from tests.stores import work_in

LOGINS = [
    "http://ann:SECRET SECRET@{}",
    "http://ann:12 SECRET@{}",
    "http://{0}/SECRET@{0}",
    "http://ann:SECRET#SECRET@{}",
    "http://ann:SECRET?SECRET@{}",
    "http://ann:SECRET[SECRET@{}",
    "http://ann:SECRET@SECRET@{}",
    "http://ann:SECRET'SECRET@{}",
    "HTTP://ann:SECRET@{}",
    "http:/ann:SECRET@{}",
    "htp://ann:SECRET SECRET@{}",
    "ann:SECRET SECRET@{}",
    "https://SECRET@{}",
    "http://{}/?sv=1&sig=SECRET",
    "postgresql+unknown://ann:SECRET@{}/db",
    "mysql://ann:SECRET@{}/db",
    "mysql://{}/db?passwd=SECRET",
]


@pytest.fixture
def closed_port(tmp_path, monkeypatch):
    work_in(tmp_path, monkeypatch)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{own.getsockname()[1]}"


@pytest.mark.parametrize("spelling", LOGINS)
def test_no_message_shows_a_secret(spelling, closed_port, monkeypatch):
    uri = spelling.format(closed_port)
    results = [
        run("profile", f"{uri}/t.csv"),
        run("suggest", "t.csv", f"--report={uri}/r.html"),
        run("repository", "list", uri),
    ]
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    for result in [*results, run("repository", "list")]:
        assert result.exit_code == 2
        assert "SECRET" not in result.output


@pytest.mark.parametrize(
    "text",
    [
        "No 'models:/churn@champion' at http://host:5000, nor models:/a@b.",
        "Column 'mail' has 'ann@example.org' at 10:30.",
        r"No folder 'C:\Users\ann@home', nor 'sqlite:////home/a@b/x.db?timeout=5'.",
        "No object 's3://bucket/ann@home/t.csv'.",
    ],
)
def test_other_text_stays(text):
    assert str(MetaCLEOError(text)) == text


def test_a_second_label_is_not_taken_for_the_only_one(closed_port):
    customers().to_csv("t.csv", index=False)
    for command in (["suggest"], ["profile"], ["repository", "add"]):
        assert "--target takes one" in refusal(*command, "t.csv", "--target", "age", "--target=id")


def test_a_password_is_not_taken_for_a_host():
    with pytest.raises(MetaCLEOError, match="%40"):
        check_address("postgresql://ann:first@second@127.0.0.1/db")
