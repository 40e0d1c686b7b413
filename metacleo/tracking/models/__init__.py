"""Winners and ensembles as MLflow models: saving, logging and registering them."""
