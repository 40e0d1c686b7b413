"""The Optuna study that starts from a winner."""
