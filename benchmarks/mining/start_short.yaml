# Where the search on short tables starts: one guess per learner and per promising view.
- learner: lightgbm
  view: encoded
  params: {learning_rate: 0.15, num_leaves: 4, min_data_in_leaf: 10, feature_fraction: 0.5, bagging_fraction: 1.0, lambda_l2: 1.0, extra_trees: false}
- learner: lightgbm
  view: oblique
  params: {learning_rate: 0.15, num_leaves: 24, min_data_in_leaf: 5, feature_fraction: 0.6, bagging_fraction: 1.0, lambda_l2: 1.0, extra_trees: true}
- learner: lightgbm
  view: arithmetic
  params: {learning_rate: 0.15, num_leaves: 8, min_data_in_leaf: 10, feature_fraction: 0.25, bagging_fraction: 1.0, lambda_l2: 1.0, extra_trees: false}
- learner: kernel_ridge
  view: learned_scales
  params: {shape: laplace, bandwidth: 1.0, ridge: 0.1, centres: 1000}
- learner: kernel_ridge
  view: learned_metric
  params: {shape: laplace, bandwidth: 1.0, ridge: 0.1, centres: 1000}
- learner: kernel_ridge
  view: splines
  params: {shape: laplace, bandwidth: 1.0, ridge: 0.3, centres: 1000}
- learner: mlp
  view: squashed
  params: {width: 96, depth: 2, learning_rate: 0.02, weight_decay: 0.05, input_noise: 0.1}
- learner: mlp
  view: splines
  params: {width: 64, depth: 2, learning_rate: 0.01, weight_decay: 0.1, input_noise: 0.2}
- learner: logistic_regression
  view: crossed_splines
  params: {C: 0.3}
- learner: extra_trees
  view: oblique
  params: {n_estimators: 40, max_features: 0.75, min_samples_leaf: 3, criterion: entropy}
- learner: lightgbm
  view: crossed
  params: {learning_rate: 0.15, num_leaves: 8, min_data_in_leaf: 10, feature_fraction: 0.5, bagging_fraction: 1.0, lambda_l2: 1.0, extra_trees: false}
- learner: catboost
  view: encoded
  params: {learning_rate: 0.15, depth: 5, l2_leaf_reg: 3.0, rsm: 0.5, random_strength: 1.0}
- learner: kernel_ridge
  view: weighted
  params: {shape: manhattan, bandwidth: 1.0, ridge: 0.3, centres: 1000}
- learner: kernel_ridge
  view: squashed
  params: {shape: matern, bandwidth: 0.7, ridge: 0.03, centres: 1000}
- learner: random_forest
  view: encoded
  params: {n_estimators: 32, max_features: 0.5, min_samples_leaf: 3, criterion: entropy}
- learner: gradient_boosting
  view: quantile
  params: {max_iter: 20, learning_rate: 0.25, max_leaf_nodes: 6, l2_regularization: 3.0}
- learner: adaboost
  view: quantile
  params: {n_estimators: 24, learning_rate: 0.5, max_depth: 4}
- learner: decision_tree
  view: encoded
  params: {max_depth: 6, min_samples_leaf: 5, criterion: entropy}
- learner: logistic_regression
  view: whitened
  params: {C: 30.0}
- learner: rbf_svm
  view: learned_scales
  params: {C: 10.0, bandwidth: 1.0}
- learner: knn
  view: weighted
  params: {n_neighbors: 5, weights: distance}
- learner: lda
  view: whitened
  params: {shrinkage: 0.01}
- learner: qda
  view: components
  params: {shrinkage: 0.05}
- learner: gaussian_nb
  view: quantile
  params: {var_smoothing: 0.01}
- learner: bernoulli_nb
  view: unit
  params: {alpha: 1.0}
- learner: multinomial_nb
  view: unit
  params: {alpha: 1.0}
- learner: linear_svm
  view: whitened
  params: {C: 1.0}
- learner: sgd
  view: standard
  params: {alpha: 0.01}
- learner: passive_aggressive
  view: standard
  params: {eta0: 0.01}
- learner: mlp
  view: mixed
  params: {width: 128, depth: 2, learning_rate: 0.015, weight_decay: 0.1, input_noise: 0.1}
- learner: mlp
  view: learned_metric
  params: {width: 64, depth: 2, learning_rate: 0.02, weight_decay: 0.05, input_noise: 0.1}
- learner: mlp
  view: whitened
  params: {width: 64, depth: 2, learning_rate: 0.02, weight_decay: 0.05, input_noise: 0.1}
- learner: mlp
  view: learned_scales
  params: {width: 96, depth: 3, learning_rate: 0.02, weight_decay: 0.05, input_noise: 0.1}
- learner: kernel_ridge
  view: natural
  params: {shape: laplace, bandwidth: 1.5, ridge: 0.01, centres: 1000}
- learner: kernel_ridge
  view: squashed
  params: {shape: laplace, bandwidth: 2.0, ridge: 0.01, centres: 1000}
- learner: kernel_ridge
  view: whitened
  params: {shape: matern, bandwidth: 1.0, ridge: 0.1, centres: 1000}
