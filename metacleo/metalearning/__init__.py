"""All that is learned from past tasks."""
