#!/bin/sh
# Starts SeaweedFS. Further arguments go to `weed server`.
set -eu
# Without keys it would let anybody in.
: "${AWS_ACCESS_KEY_ID:?}" "${AWS_SECRET_ACCESS_KEY:?}"

# Only the S3 gateway asks for keys, so the other parts listen on the loopback address.
exec weed server -dir="$S3_FOLDER" -ip=127.0.0.1 -master.peers=none -master.telemetry=false \
    -master.volumeSizeLimitMB=1024 -volume.max=0 -volume.preStopSeconds=0 \
    -s3 -s3.ip.bind="${S3_HOST:-127.0.0.1}" -s3.port.iceberg=0 "$@"
