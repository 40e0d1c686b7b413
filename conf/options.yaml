# An example for `metacleo suggest DATA --target COL --config conf/options.yaml`.
# Any option of the estimator is a key here; one typed on the command line wins.
metric: balanced_accuracy
time_budget: 30
# stored_rows: true # also try knn and rbf_svm; the model then holds rows of the table

# Options that name columns or classes of your table:
# positive: churned
# cost_ratio: 5
# group: customer_id
# drop: [notes, closed_on]
# column_kinds:
#   postcode: category
