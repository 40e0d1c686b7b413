"""What MLflow's pages show of our runs, models and versions: names, descriptions and links."""
