# What `mlflow run` builds through pyenv, or with `--env-manager uv`. Given "3.14", MLflow would
# compile the newest 3.14 that pyenv has a recipe for, even where another is installed.
python: "3.14.8"
build_dependencies:
  - pip
dependencies:
  - .
