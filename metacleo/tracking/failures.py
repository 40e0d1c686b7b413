"""MLflow's failures, worded for a user."""

from collections.abc import Iterator
from contextlib import contextmanager

from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError, StatementError

from metacleo.errors import MetaCLEOError, without_secrets

_LONGEST_CAUSE = 600


class StoreFailure(MetaCLEOError):
    """The store or its artifacts could not be reached, read or written."""


class WrongLogin(StoreFailure):
    """The server does not know the user."""


class NotAllowed(StoreFailure):
    """The server knows the user, who lacks a permission."""


class Missing(StoreFailure):
    """The store has no such run, model or experiment."""


class Undeleted(StoreFailure):
    """Files are still there after MLflow was asked to delete them."""

    def __init__(self, folders: list[str]) -> None:
        self.folders = folders
        super().__init__(
            "MLflow did not delete the files in these folders, though nothing lists them any "
            f"more. Delete them in the storage itself: {' '.join(folders)}"
        )


@contextmanager
def worded_failures() -> Iterator[None]:
    try:
        yield
    except _failures() as error:
        raise _worded(error) from None  # its traceback may quote a login


def _failures() -> tuple[type[Exception], ...]:
    """Asked only once something was raised, as boto3 is slow to import."""
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError

    return MlflowException, SQLAlchemyError, OSError, Boto3Error, BotoCoreError, ClientError


def _worded(error: Exception) -> StoreFailure:
    code = getattr(error, "error_code", None)
    if code in ("UNAUTHENTICATED", "CUSTOMER_UNAUTHORIZED"):
        return WrongLogin(
            "The MLflow server refused the login. Set MLFLOW_TRACKING_USERNAME and "
            "MLFLOW_TRACKING_PASSWORD."
        )
    cause = " ".join(str(error.orig if isinstance(error, StatementError) else error).split())
    kind = {"PERMISSION_DENIED": NotAllowed, "RESOURCE_DOES_NOT_EXIST": Missing}.get(str(code))
    whole = without_secrets(cause)  # cut only once a login is out of it
    return (kind or StoreFailure)(f"MLflow failed: {whole[:_LONGEST_CAUSE].rstrip('.')}.")
