"""The steps that the jobs are made of."""
