"""Reading a table of any size in batches."""
