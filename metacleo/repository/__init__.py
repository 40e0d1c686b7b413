"""Past tasks: their records and the seed repository."""
