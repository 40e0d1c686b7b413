"""The Meta-CLEO thesis's three experiments: python -m benchmarks.thesis [1|2|3]"""
