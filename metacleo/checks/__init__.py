"""Leaks, entities, copies and time: what decides the validation."""
