"""Which column says when a row arose, and whether that matters."""
