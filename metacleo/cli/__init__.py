"""Commands, progress and terminal tables."""
