import json
import subprocess

from tests.stack.native import DOCKER


def config(secrets):
    words = ["docker-compose", "--env-file", secrets, "config", "--format", "json"]
    return subprocess.run(words, cwd=DOCKER, capture_output=True, text=True)


def test_the_stack_is_pinned_watched_unprivileged_and_local(tmp_path):
    subprocess.run(["sh", DOCKER / "make-secrets.sh", tmp_path / "env"], check=True)
    services = json.loads(config(tmp_path / "env").stdout)["services"]
    assert set(services) == {"postgres", "s3", "mlflow", "seed"}
    for name, service in services.items():
        assert service["user"] not in ("root", "0")
        assert "build" in service or service["image"].split(":")[1][0].isdigit()
        assert "healthcheck" in service or name == "seed"
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))


def test_there_is_no_default_password_and_secrets_are_never_replaced(tmp_path):
    (secrets := tmp_path / "env").touch()
    assert "make-secrets.sh" in config(secrets).stderr
    assert subprocess.call(["sh", DOCKER / "make-secrets.sh", secrets]) != 0
    assert not secrets.read_text()
