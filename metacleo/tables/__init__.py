"""Sources, column kinds, checks and views."""
