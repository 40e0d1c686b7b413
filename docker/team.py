"""Manages the server's users. Run it with the admin's login."""

import os

import click
from mlflow.server.auth.client import AuthServiceClient

from metacleo.tracking import EXPERIMENT, REPOSITORY_EXPERIMENT
from metacleo.tracking.store import Store

_WORKSPACE, _ROLE = "default", "member"


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command("set-up")
def set_up() -> None:
    """Create the team's experiments, and the role that may write to them and to the registry."""
    store, auth = Store(), _auth()
    wanted = [("registered_model", "*")]
    for name in (EXPERIMENT, REPOSITORY_EXPERIMENT):
        wanted.append(("experiment", store.experiment(name).experiment_id))
    role = _member_role(auth)
    held = {(one.resource_type, one.resource_pattern) for one in auth.list_role_permissions(role)}
    for resource in set(wanted) - held:
        auth.add_role_permission(role, *resource, "EDIT")


@main.command()
@click.argument("name")
@click.password_option(envvar="NEW_PASSWORD", help="At least 12 characters.")
@click.option("--read-only", is_flag=True, help="May change nothing that others made.")
def add(name: str, password: str, read_only: bool) -> None:
    """Add a user."""
    auth = _auth()
    auth.create_user(name, password)
    if not read_only:
        auth.assign_role(name, _member_role(auth))


def _auth() -> AuthServiceClient:
    return AuthServiceClient(os.environ["MLFLOW_TRACKING_URI"])


def _member_role(auth: AuthServiceClient) -> int:
    roles = {role.name: role for role in auth.list_roles(_WORKSPACE)}
    return (roles.get(_ROLE) or auth.create_role(_WORKSPACE, _ROLE)).id


if __name__ == "__main__":
    main()
