"""The offline stage: from tables to repository records."""
