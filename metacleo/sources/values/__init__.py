"""Single values as people write them: gaps, numbers and dates."""
