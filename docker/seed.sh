#!/bin/sh
# Creates the team's role and imports the package's tasks, or those of the export given.
set -eu

python "$(dirname "$0")/team.py" set-up
exec metacleo repository seed "$@"
