"""Meta-features and complexity measures."""
