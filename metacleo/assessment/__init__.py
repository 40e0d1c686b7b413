"""How a model does on some rows: by segment, down a ranked list, and against its promise."""
