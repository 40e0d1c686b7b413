"""File formats, each read into a header and columns."""
