"""The experiments of the paper on predicted complexity measures.

python -m benchmarks.paper [regressors|importance|stacking|times]
"""
