"""Folds, metrics, the budget and out-of-fold fits."""
