"""What Databricks asks that an MLflow server does not."""

import re
from functools import cache

import mlflow

from metacleo.errors import MetaCLEOError
from metacleo.tracking import REPOSITORY_EXPERIMENT

_THREE_LEVELS = re.compile(r"[^.\s/'\"`]+(\.[^.\s/'\"`]+){2}")


def is_unity_catalog() -> bool:
    return mlflow.get_registry_uri().partition(":")[0] in ("databricks-uc", "uc")


def experiment_path(uri: str, name: str) -> str:
    """Databricks names experiments by absolute paths. Only the repository is for everyone."""
    if uri.partition(":")[0] != "databricks" or name.startswith("/"):
        return name
    return f"/Shared/{name}" if name == REPOSITORY_EXPERIMENT else f"/Users/{_user(uri)}/{name}"


def check_catalog_name(name: str) -> None:
    if is_unity_catalog() and not _THREE_LEVELS.fullmatch(name):
        raise MetaCLEOError(
            f"Unity Catalog cannot name a model {name!r}. Give CATALOG.SCHEMA.MODEL, without "
            "spaces or quotes."
        )


def version_tag(key: str) -> str:
    """Unity Catalog reserves the dot in a tag's key."""
    return key.replace(".", "_") if is_unity_catalog() else key


@cache
def _user(uri: str) -> str:
    # Private: no public call of MLflow's reaches the workspace with the store's own login.
    from mlflow.utils.databricks_utils import get_databricks_host_creds
    from mlflow.utils.rest_utils import http_request_safe

    me = http_request_safe(get_databricks_host_creds(uri), "/api/2.0/preview/scim/v2/Me", "GET")
    return me.json()["userName"]
