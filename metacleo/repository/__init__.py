"""Past tasks: their records, the seed repository and the offline builder."""
