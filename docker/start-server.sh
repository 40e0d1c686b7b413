#!/bin/sh
# Starts MLflow with logins. The database's password stays in PGPASSWORD, out of files and logs.
set -eu
: "${MLFLOW_BACKEND_STORE_URI:?}" "${MLFLOW_AUTH_ADMIN_PASSWORD:?}" "${MLFLOW_FLASK_SERVER_SECRET_KEY:?}"

python - <<'PYTHON'
import os

import boto3

s3 = boto3.client("s3", endpoint_url=os.environ["MLFLOW_S3_ENDPOINT_URL"])
if "mlflow" not in [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]:
    s3.create_bucket(Bucket="mlflow")
PYTHON

export MLFLOW_AUTH_CONFIG_PATH="$PWD/auth.ini"
cat > "$MLFLOW_AUTH_CONFIG_PATH" <<INI
[mlflow]
default_permission = READ
database_uri = $MLFLOW_BACKEND_STORE_URI
admin_username = admin
# Checking a password takes longer than most requests. A changed one may work for this long.
auth_cache_ttl_seconds = 60
INI

export MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false MLFLOW_MODEL_CATALOG_URI=
# Clients need not reach the S3 store: every file passes through this server.
export MLFLOW_ENABLE_PROXY_MULTIPART_UPLOAD=false MLFLOW_ENABLE_PROXY_MULTIPART_DOWNLOAD=false
exec mlflow server --app-name basic-auth --artifacts-destination s3://mlflow "$@"
