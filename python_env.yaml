# What `mlflow run` builds through pyenv, or with `--env-manager uv`.
python: "3.14"
build_dependencies:
  - pip
dependencies:
  - .
