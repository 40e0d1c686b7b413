"""Which members to fit, judged by their results on past tasks."""
