"""Objects in S3, or in any store that speaks its protocol."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from metacleo.errors import MetaCLEOError

SCHEME = "s3://"
_WILDCARD = re.compile("[*?]")
# An object that was stored with the user's own key can only be read with it.
_ALSO_FOR_READING = {"SSECustomerAlgorithm", "SSECustomerKey", "SSECustomerKeyMD5", "RequestPayer"}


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


def matching(pattern: str) -> list[str]:
    """The objects that a pattern with `*` or `?` names. An object of just that name comes alone."""
    bucket, wanted = bucket_and_key(pattern)
    if not _WILDCARD.search(wanted):
        return [pattern]
    prefix = re.split(r"[*?[]", wanted)[0]
    with _client() as client:
        pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        keys = [one["Key"] for page in pages for one in page.get("Contents", ())]
    found = [key for key in keys if key[-1] != "/" and PurePosixPath(key).full_match(wanted)]
    return [pattern] if wanted in keys else [f"{SCHEME}{bucket}/{key}" for key in found]


def download(uri: str, path: Path, check_size: Callable[[int], object]) -> None:
    bucket, key = bucket_and_key(uri)
    extra = {name: value for name, value in _extra_arguments().items() if name in _ALSO_FOR_READING}
    with _client() as client:
        check_size(client.head_object(Bucket=bucket, Key=key, **extra)["ContentLength"])
        client.download_file(bucket, key, str(path), ExtraArgs=extra)


def upload(path: Path, uri: str) -> None:
    extra = _extra_arguments()
    with _client() as client:
        client.upload_file(str(path), *bucket_and_key(uri), ExtraArgs=extra)


def _extra_arguments() -> dict[str, Any]:
    """Those of MLflow's uploads, such as the team's encryption."""
    from boto3.s3.transfer import S3Transfer

    with suppress(ValueError):
        extra = json.loads(os.environ.get("MLFLOW_S3_UPLOAD_EXTRA_ARGS") or "{}")
        if isinstance(extra, dict) and set(extra) <= set(S3Transfer.ALLOWED_UPLOAD_ARGS):
            return extra
    raise MetaCLEOError(
        "MLFLOW_S3_UPLOAD_EXTRA_ARGS must be a JSON object of boto3's upload arguments, such as "
        '{"ServerSideEncryption": "aws:kms"}.'
    )


@contextmanager
def _client() -> Iterator[Any]:
    import boto3  # only a table in S3 pays for the import
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    # MLflow's settings serve artifacts and tables. Without them, boto3 reads its own.
    endpoint = os.environ.get("MLFLOW_S3_ENDPOINT_URL") or None
    retries = None if os.environ.get("AWS_MAX_ATTEMPTS") else {"total_max_attempts": 2}
    impatient = Config(connect_timeout=4, retries=retries)
    ignores_tls = os.environ.get("MLFLOW_S3_IGNORE_TLS", "").lower() in ("true", "1")
    try:
        yield boto3.Session().client(
            "s3", endpoint_url=endpoint, config=impatient, verify=False if ignores_tls else None
        )
    except (BotoCoreError, ClientError, boto3.exceptions.Boto3Error, OSError) as error:
        raise MetaCLEOError(f"S3 failed: {str(error).rstrip('.')}.") from None
