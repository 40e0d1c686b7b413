# The members that every repository task is fitted with; see docs/repository.md.
- learner: adaboost
  view: quantile
  params: {n_estimators: 24, learning_rate: 0.5, max_depth: 4}
- learner: bernoulli_nb
  view: unit
  params: {alpha: 1.0}
- learner: catboost
  view: ordinal
  params: {learning_rate: 0.31, depth: 6, l2_leaf_reg: 0.37, rsm: 0.74, random_strength: 0.95}
- learner: decision_tree
  view: encoded
  params: {max_depth: 6, min_samples_leaf: 5, criterion: entropy}
- learner: extra_trees
  view: oblique
  params: {n_estimators: 40, max_features: 0.75, min_samples_leaf: 3, criterion: entropy}
- learner: gaussian_nb
  view: quantile
  params: {var_smoothing: 0.01}
- learner: gaussian_process
  view: squashed
  params: {rows: 300, centres: 500}
- learner: gradient_boosting
  view: quantile
  params: {max_iter: 20, learning_rate: 0.25, max_leaf_nodes: 6, l2_regularization: 3.0}
- learner: kernel_ridge
  view: learned_metric
  params: {shape: laplace, bandwidth: 1.0, ridge: 0.1, centres: 1000}
- learner: kernel_ridge
  view: learned_scales
  params: {shape: laplace, bandwidth: 1.0, ridge: 0.1, centres: 1000}
- learner: kernel_ridge
  view: learned_scales
  params: {shape: laplace, bandwidth: 2.5, ridge: 0.0085, centres: 438}
- learner: kernel_ridge
  view: natural
  params: {shape: laplace, bandwidth: 1.5, ridge: 0.01, centres: 1000}
- learner: knn
  view: weighted
  params: {n_neighbors: 5, weights: distance}
- learner: lda
  view: whitened
  params: {shrinkage: 0.01}
- learner: lightgbm
  view: arithmetic
  params: {learning_rate: 0.15, num_leaves: 8, min_data_in_leaf: 10, feature_fraction: 0.25, bagging_fraction: 1.0, lambda_l2: 1.0, extra_trees: false}
- learner: lightgbm
  view: encoded
  params: {learning_rate: 0.17, num_leaves: 4, min_data_in_leaf: 3, feature_fraction: 0.64, bagging_fraction: 0.56, lambda_l2: 0.066, extra_trees: false}
- learner: lightgbm
  view: encoded
  params: {learning_rate: 0.07, num_leaves: 48, min_data_in_leaf: 8, feature_fraction: 0.25, bagging_fraction: 0.8, lambda_l2: 1.0, extra_trees: false}
- learner: lightgbm
  view: native
  params: {learning_rate: 0.09, num_leaves: 48, min_data_in_leaf: 3, feature_fraction: 0.5, bagging_fraction: 1.0, lambda_l2: 2.0, extra_trees: true}
- learner: lightgbm
  view: oblique
  params: {learning_rate: 0.15, num_leaves: 24, min_data_in_leaf: 5, feature_fraction: 0.6, bagging_fraction: 1.0, lambda_l2: 1.0, extra_trees: true}
- learner: lightgbm
  view: oblique
  params: {learning_rate: 0.17, num_leaves: 44, min_data_in_leaf: 3, feature_fraction: 0.79, bagging_fraction: 0.99, lambda_l2: 4.5, extra_trees: true}
- learner: lightgbm
  view: ordinal
  params: {learning_rate: 0.042, num_leaves: 203, min_data_in_leaf: 5, feature_fraction: 0.96, bagging_fraction: 0.8, lambda_l2: 0.024, extra_trees: false}
- learner: linear_svm
  view: whitened
  params: {C: 1.0}
- learner: logistic_regression
  view: crossed_splines
  params: {C: 0.3}
- learner: logistic_regression
  view: whitened
  params: {C: 0.14}
- learner: mlp
  view: crossed_splines
  params: {width: 96, depth: 2, learning_rate: 0.01, weight_decay: 0.3, input_noise: 0.3, dropout: 0.5}
- learner: mlp
  view: learned_scales
  params: {width: 96, depth: 3, learning_rate: 0.02, weight_decay: 0.05, input_noise: 0.1}
- learner: mlp
  view: mixed
  params: {width: 128, depth: 2, learning_rate: 0.015, weight_decay: 0.1, input_noise: 0.1}
- learner: mlp
  view: mixed
  params: {width: 64, depth: 2, learning_rate: 0.02, weight_decay: 0.3, input_noise: 0.3, dropout: 0.5}
- learner: mlp
  view: mixed
  params: {width: 192, depth: 1, learning_rate: 0.01, weight_decay: 0.3, input_noise: 0.2, dropout: 0.7}
- learner: mlp
  view: splines
  params: {width: 96, depth: 2, learning_rate: 0.01, weight_decay: 0.05, input_noise: 0.1}
- learner: mlp
  view: squashed
  params: {width: 96, depth: 2, frequency: 1.5, input_noise: 0.03, epochs: 60, optimizer: soap, weight_decay: 0.3}
- learner: mlp
  view: squashed
  params: {width: 102, depth: 1, learning_rate: 0.0089, weight_decay: 0.015, input_noise: 0.042}
- learner: mlp
  view: whitened
  params: {width: 64, depth: 2, learning_rate: 0.02, weight_decay: 0.05, input_noise: 0.1}
- learner: multinomial_nb
  view: unit
  params: {alpha: 1.0}
- learner: passive_aggressive
  view: standard
  params: {eta0: 0.01}
- learner: qda
  view: components
  params: {shrinkage: 0.2}
- learner: qda
  view: whitened
  params: {shrinkage: 0.19}
- learner: random_forest
  view: encoded
  params: {n_estimators: 32, max_features: 0.5, min_samples_leaf: 3, criterion: entropy}
- learner: rbf_svm
  view: learned_scales
  params: {C: 10.0, bandwidth: 1.0}
- learner: sgd
  view: standard
  params: {alpha: 0.01}
