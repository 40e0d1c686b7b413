"""Deciding what each column holds, and fitting its parser. Predicting needs none of it."""
