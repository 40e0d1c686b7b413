#!/bin/sh
# Writes random secrets to .env in this folder, or to the file given. It never overwrites them.
set -euC
umask 077

for name in POSTGRES_PASSWORD S3_ACCESS_KEY S3_SECRET_KEY ADMIN_PASSWORD SESSION_KEY; do
    echo "$name=$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')"
done > "${1:-$(dirname "$0")/.env}"
