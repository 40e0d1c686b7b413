# What `mlflow run` builds through pyenv, or with `--env-manager uv`.
python: "3.11.7"
build_dependencies:
  - pip
dependencies:
  - .
