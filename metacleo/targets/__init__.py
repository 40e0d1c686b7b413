"""All that knows what kind of thing the label is."""
