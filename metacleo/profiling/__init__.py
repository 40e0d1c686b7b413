"""Meta-features and exact complexity measures."""
