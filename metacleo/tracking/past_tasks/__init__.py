"""The repository as an MLflow experiment, and this machine's caches of it."""
