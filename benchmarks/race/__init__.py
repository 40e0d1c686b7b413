"""metacleo against AutoGluon, FLAML, CatBoost and a random forest: python -m benchmarks.race"""
