"""Mines the member pool with Optuna."""
