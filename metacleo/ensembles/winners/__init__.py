"""The chosen ensemble, and all that is stored with it."""
