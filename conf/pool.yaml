# Customary settings of every learner, chosen without a search: what mining is measured against.
- learner: lightgbm
  view: native
  params: {learning_rate: 0.1, num_leaves: 31, min_data_in_leaf: 20, feature_fraction: 1.0, bagging_fraction: 1.0, lambda_l2: 1.0, extra_trees: false}
- learner: lightgbm
  view: native
  params: {learning_rate: 0.1, num_leaves: 4, min_data_in_leaf: 10, feature_fraction: 0.8, bagging_fraction: 1.0, lambda_l2: 1.0, extra_trees: false}
- learner: lightgbm
  view: native
  params: {learning_rate: 0.1, num_leaves: 31, min_data_in_leaf: 5, feature_fraction: 0.8, bagging_fraction: 1.0, lambda_l2: 1.0, extra_trees: true}
- learner: lightgbm
  view: ordinal
  params: {learning_rate: 0.05, num_leaves: 64, min_data_in_leaf: 5, feature_fraction: 0.5, bagging_fraction: 0.8, lambda_l2: 1.0, extra_trees: false}
- learner: lightgbm
  view: ordinal
  params: {learning_rate: 0.2, num_leaves: 2, min_data_in_leaf: 10, feature_fraction: 1.0, bagging_fraction: 1.0, lambda_l2: 1.0, extra_trees: false}
- learner: catboost
  view: ordinal
  params: {learning_rate: 0.1, depth: 6, l2_leaf_reg: 3.0, rsm: 1.0, random_strength: 1.0}
- learner: catboost
  view: ordinal
  params: {learning_rate: 0.15, depth: 4, l2_leaf_reg: 3.0, rsm: 1.0, random_strength: 1.0}
- learner: kernel_ridge
  view: weighted
  params: {shape: laplace, bandwidth: 1.0, ridge: 0.1, centres: 1000}
- learner: kernel_ridge
  view: weighted
  params: {shape: manhattan, bandwidth: 1.0, ridge: 0.1, centres: 1000}
- learner: kernel_ridge
  view: standard
  params: {shape: laplace, bandwidth: 2.0, ridge: 0.03, centres: 1000}
- learner: kernel_ridge
  view: quantile
  params: {shape: gaussian, bandwidth: 1.0, ridge: 1.0, centres: 1000}
- learner: kernel_ridge
  view: standard
  params: {shape: manhattan, bandwidth: 1.0, ridge: 1.0, centres: 1000}
- learner: random_forest
  view: ordinal
  params: {n_estimators: 100, max_features: 0.5, min_samples_leaf: 1, criterion: gini}
- learner: random_forest
  view: ordinal
  params: {n_estimators: 100, max_features: 0.5, min_samples_leaf: 5, criterion: gini}
- learner: extra_trees
  view: ordinal
  params: {n_estimators: 100, max_features: 0.5, min_samples_leaf: 1, criterion: gini}
- learner: extra_trees
  view: ordinal
  params: {n_estimators: 100, max_features: 0.8, min_samples_leaf: 3, criterion: gini}
- learner: gradient_boosting
  view: quantile
  params: {max_iter: 60, learning_rate: 0.1, max_leaf_nodes: 8, l2_regularization: 1.0}
- learner: adaboost
  view: quantile
  params: {n_estimators: 50, learning_rate: 1.0, max_depth: 1}
- learner: adaboost
  view: quantile
  params: {n_estimators: 50, learning_rate: 0.5, max_depth: 4}
- learner: decision_tree
  view: ordinal
  params: {max_depth: 4, min_samples_leaf: 5, criterion: gini}
- learner: decision_tree
  view: ordinal
  params: {max_depth: 20, min_samples_leaf: 2, criterion: entropy}
- learner: logistic_regression
  view: standard
  params: {C: 100.0}
- learner: logistic_regression
  view: standard
  params: {C: 1.0}
- learner: logistic_regression
  view: quantile
  params: {C: 0.05}
- learner: rbf_svm
  view: standard
  params: {C: 1.0, bandwidth: 0.7}
- learner: rbf_svm
  view: standard
  params: {C: 20.0, bandwidth: 1.0}
- learner: rbf_svm
  view: weighted
  params: {C: 3.0, bandwidth: 0.7}
- learner: mlp
  view: standard
  params: {width: 128, depth: 1, learning_rate: 0.003, weight_decay: 0.01, input_noise: 0.01}
- learner: mlp
  view: quantile
  params: {width: 64, depth: 2, learning_rate: 0.003, weight_decay: 0.01, input_noise: 0.01}
- learner: knn
  view: standard
  params: {n_neighbors: 5, weights: distance}
- learner: knn
  view: weighted
  params: {n_neighbors: 25, weights: distance}
- learner: lda
  view: whitened
  params: {shrinkage: 0.01}
- learner: qda
  view: components
  params: {shrinkage: 0.1}
- learner: qda
  view: whitened
  params: {shrinkage: 0.01}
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
  view: standard
  params: {C: 0.1}
- learner: sgd
  view: standard
  params: {alpha: 0.01}
- learner: passive_aggressive
  view: standard
  params: {eta0: 0.01}
