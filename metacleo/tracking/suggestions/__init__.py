"""A suggestion's run and its children, from the start of the fit to the clean-up."""
