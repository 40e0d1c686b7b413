# Where the search on tall tables starts.
- learner: lightgbm
  view: encoded
  params: {learning_rate: 0.15, num_leaves: 48, min_data_in_leaf: 10, feature_fraction: 0.5, bagging_fraction: 1.0, lambda_l2: 1.0, extra_trees: false}
- learner: lightgbm
  view: encoded
  params: {learning_rate: 0.2, num_leaves: 6, min_data_in_leaf: 20, feature_fraction: 0.7, bagging_fraction: 1.0, lambda_l2: 1.0, extra_trees: false}
- learner: lightgbm
  view: arithmetic
  params: {learning_rate: 0.15, num_leaves: 24, min_data_in_leaf: 20, feature_fraction: 0.25, bagging_fraction: 1.0, lambda_l2: 1.0, extra_trees: false}
- learner: catboost
  view: encoded
  params: {learning_rate: 0.2, depth: 6, l2_leaf_reg: 3.0, rsm: 0.5, random_strength: 1.0}
- learner: kernel_ridge
  view: weighted
  params: {shape: laplace, bandwidth: 1.0, ridge: 0.1, centres: 800}
- learner: mlp
  view: splines
  params: {width: 96, depth: 2, learning_rate: 0.01, weight_decay: 0.05, input_noise: 0.1}
- learner: extra_trees
  view: encoded
  params: {n_estimators: 24, max_features: 0.75, min_samples_leaf: 2, criterion: entropy}
- learner: knn
  view: weighted
  params: {n_neighbors: 10, weights: distance}
- learner: logistic_regression
  view: crossed_splines
  params: {C: 0.3}
- learner: lightgbm
  view: encoded
  params: {learning_rate: 0.1, num_leaves: 96, min_data_in_leaf: 8, feature_fraction: 0.5, bagging_fraction: 1.0, lambda_l2: 5.0, extra_trees: false}
- learner: lightgbm
  view: oblique
  params: {learning_rate: 0.15, num_leaves: 96, min_data_in_leaf: 5, feature_fraction: 0.6, bagging_fraction: 1.0, lambda_l2: 1.0, extra_trees: true}
- learner: mlp
  view: mixed
  params: {width: 192, depth: 3, learning_rate: 0.015, weight_decay: 0.03, input_noise: 0.05}
- learner: mlp
  view: mixed
  params: {width: 64, depth: 2, learning_rate: 0.025, weight_decay: 0.05, input_noise: 0.1}
- learner: kernel_ridge
  view: learned_scales
  params: {shape: laplace, bandwidth: 1.0, ridge: 0.03, centres: 2500}
