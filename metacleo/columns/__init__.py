"""Column kinds and their parsers."""
