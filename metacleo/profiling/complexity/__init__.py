"""Complexity measures, exact and predicted, and what makes a task hard."""
