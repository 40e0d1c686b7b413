"""How long every interface takes: python -m benchmarks.interfaces [PART]..."""
