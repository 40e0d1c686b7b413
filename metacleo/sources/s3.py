"""Objects in S3, or in any store that speaks its protocol."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from metacleo.errors import MetaCLEOError
from metacleo.sources.limits import check_bytes

SCHEME = "s3://"


def is_s3(place: object) -> bool:
    return isinstance(place, str) and place.lower().startswith(SCHEME)


def bucket_and_key(uri: str) -> tuple[str, str]:
    bucket, _, key = uri[len(SCHEME) :].partition("/")
    if not key or key.endswith("/") or {"@", ":"} & set(bucket):
        raise MetaCLEOError(
            "An S3 address has the form s3://BUCKET/KEY. Keys to the store belong in "
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    return bucket, key


def download(uri: str, path: Path) -> None:
    bucket, key = bucket_and_key(uri)
    with _client() as client:
        check_bytes(client.head_object(Bucket=bucket, Key=key)["ContentLength"])
        client.download_file(bucket, key, str(path))


def upload(path: Path, uri: str) -> None:
    with _client() as client:
        client.upload_file(str(path), *bucket_and_key(uri))


@contextmanager
def _client() -> Iterator[Any]:
    import boto3  # only a table in S3 pays for the import
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    # One setting serves artifacts and tables. Without it, boto3 reads AWS_ENDPOINT_URL.
    endpoint = os.environ.get("MLFLOW_S3_ENDPOINT_URL") or None
    impatient = Config(connect_timeout=4, retries={"total_max_attempts": 2})
    try:
        yield boto3.Session().client("s3", endpoint_url=endpoint, config=impatient)
    except (BotoCoreError, ClientError, boto3.exceptions.Boto3Error, OSError) as error:
        raise MetaCLEOError(f"S3 failed: {str(error).rstrip('.')}.") from None
