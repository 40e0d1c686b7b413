#!/bin/sh
# Starts SeaweedFS. Further arguments go to `weed server`.
set -eu

# The keys go into a file, since it logs one that it finds in the environment.
identities=$(mktemp)
cat > "$identities" <<JSON
{"identities": [{"name": "mlflow", "actions": ["Admin", "Read", "Write", "List", "Tagging"],
  "credentials": [{"accessKey": "${AWS_ACCESS_KEY_ID:?}", "secretKey": "${AWS_SECRET_ACCESS_KEY:?}"}]}]}
JSON
unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY

# Only the S3 gateway asks for keys, so the other parts listen on the loopback address.
exec weed server -dir="$S3_FOLDER" -ip=127.0.0.1 -master.peers=none -master.telemetry=false \
    -master.volumeSizeLimitMB=1024 -volume.max=0 -volume.preStopSeconds=0 \
    -s3 -s3.config="$identities" -s3.ip.bind="${S3_HOST:-127.0.0.1}" -s3.port.iceberg=0 "$@"
