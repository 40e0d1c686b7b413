"""Folds, the deadline and out-of-fold fits."""
