"""Everything that imports MLflow. This file does not, so `--help` can show these defaults."""

EXPERIMENT = "metacleo"
REPOSITORY_EXPERIMENT = "metacleo-repository"
