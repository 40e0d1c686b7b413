# The members that every task with an amount is fitted with; see docs/repository.md.
- learner: lightgbm
  view: encoded
  params: {learning_rate: 0.08, num_leaves: 48, min_data_in_leaf: 10, feature_fraction: 0.6, bagging_fraction: 0.8, lambda_l2: 0.5, extra_trees: false}
- learner: lightgbm
  view: oblique
  params: {learning_rate: 0.15, num_leaves: 24, min_data_in_leaf: 5, feature_fraction: 0.6, bagging_fraction: 1.0, lambda_l2: 0.5, extra_trees: true}
- learner: lightgbm
  view: arithmetic
  params: {learning_rate: 0.12, num_leaves: 12, min_data_in_leaf: 10, feature_fraction: 0.3, bagging_fraction: 0.8, lambda_l2: 0.5, extra_trees: false}
- learner: lightgbm
  view: encoded
  params: {learning_rate: 0.15, num_leaves: 6, min_data_in_leaf: 5, feature_fraction: 0.6, bagging_fraction: 0.8, lambda_l2: 0.5, extra_trees: false}
  transform: log
- learner: lightgbm
  view: encoded
  params: {learning_rate: 0.1, num_leaves: 24, min_data_in_leaf: 5, feature_fraction: 0.5, bagging_fraction: 0.8, lambda_l2: 0.5, extra_trees: false}
  transform: residual
- learner: lightgbm
  view: rotated
  params: {learning_rate: 0.1, num_leaves: 160, min_data_in_leaf: 5, feature_fraction: 0.6, bagging_fraction: 1.0, lambda_l2: 2.0, extra_trees: true}
- learner: lightgbm
  view: arithmetic
  params: {learning_rate: 0.1, num_leaves: 64, min_data_in_leaf: 10, feature_fraction: 0.3, bagging_fraction: 1.0, lambda_l2: 1.0, extra_trees: false}
  transform: log
- learner: catboost
  view: encoded
  params: {learning_rate: 0.15, depth: 6, l2_leaf_reg: 3.0, rsm: 0.5, random_strength: 1.0}
- learner: extra_trees
  view: oblique
  params: {n_estimators: 40, max_features: 0.9, min_samples_leaf: 2}
- learner: ridge
  view: standard
  params: {caution: 1.0}
- learner: ridge
  view: mixed
  params: {caution: 1.0}
  transform: log
- learner: ridge
  view: crossed_splines
  params: {caution: 1.0}
- learner: mlp
  view: squashed
  params: {width: 64, depth: 2, learning_rate: 0.02, weight_decay: 0.05, input_noise: 0.03, frequency: 0.0, epochs: 120}
- learner: mlp
  view: squashed
  params: {width: 64, depth: 2, learning_rate: 0.02, weight_decay: 0.05, input_noise: 0.01, frequency: 2.0, epochs: 120}
- learner: mlp
  view: quantile
  params: {width: 64, depth: 2, learning_rate: 0.01, weight_decay: 0.05, input_noise: 0.01, frequency: 0.7, epochs: 120}
  transform: log
- learner: mlp
  view: squashed
  params: {width: 128, depth: 3, learning_rate: 0.01, weight_decay: 0.05, input_noise: 0.01, frequency: 1.5, epochs: 160}
- learner: gaussian_process
  view: squashed
  params: {rows: 300, centres: 500, shape: matern}
- learner: gaussian_process
  view: quantile
  params: {rows: 500, centres: 800, shape: laplace}
  transform: log
- learner: gaussian_process
  view: standard
  params: {rows: 500, centres: 1000, shape: matern}
- learner: kernel_ridge
  view: learned_metric
  params: {shape: laplace, bandwidth: 1.5, ridge: 0.1, centres: 600}
