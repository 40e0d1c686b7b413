"""The stored model and all that predicts. It needs no training library."""
