# Tried for the core beside the pool: slower and more regularised than its members.
- learner: lightgbm
  view: encoded
  params: {learning_rate: 0.05, num_leaves: 31, min_data_in_leaf: 20, feature_fraction: 0.4, bagging_fraction: 0.8, lambda_l2: 5.0, extra_trees: false}
- learner: lightgbm
  view: encoded
  params: {learning_rate: 0.1, num_leaves: 12, min_data_in_leaf: 15, feature_fraction: 0.5, bagging_fraction: 0.8, lambda_l2: 3.0, extra_trees: true}
- learner: lightgbm
  view: crossed
  params: {learning_rate: 0.06, num_leaves: 8, min_data_in_leaf: 20, feature_fraction: 0.3, bagging_fraction: 0.7, lambda_l2: 10.0, extra_trees: false}
- learner: lightgbm
  view: native
  params: {learning_rate: 0.06, num_leaves: 24, min_data_in_leaf: 8, feature_fraction: 0.5, bagging_fraction: 0.9, lambda_l2: 1.0, extra_trees: true}
- learner: catboost
  view: encoded
  params: {learning_rate: 0.07, depth: 6, l2_leaf_reg: 3.0, rsm: 0.4, random_strength: 1.0}
- learner: catboost
  view: oblique
  params: {learning_rate: 0.1, depth: 4, l2_leaf_reg: 5.0, rsm: 0.4, random_strength: 2.0}
- learner: extra_trees
  view: encoded
  params: {n_estimators: 80, max_features: 0.75, min_samples_leaf: 2, criterion: entropy}
- learner: extra_trees
  view: oblique
  params: {n_estimators: 80, max_features: 0.6, min_samples_leaf: 8, criterion: entropy}
- learner: random_forest
  view: arithmetic
  params: {n_estimators: 60, max_features: 0.4, min_samples_leaf: 8, criterion: entropy}
- learner: mlp
  view: mixed
  params: {width: 128, depth: 2, learning_rate: 0.006, weight_decay: 0.3, input_noise: 0.3}
- learner: mlp
  view: quantile
  params: {width: 96, depth: 2, learning_rate: 0.01, weight_decay: 0.2, input_noise: 0.15}
- learner: mlp
  view: crossed_splines
  params: {width: 64, depth: 1, learning_rate: 0.015, weight_decay: 0.3, input_noise: 0.3}
- learner: logistic_regression
  view: mixed
  params: {C: 0.05}
- learner: kernel_ridge
  view: splines
  params: {shape: laplace, bandwidth: 1.5, ridge: 1.0, centres: 600}
