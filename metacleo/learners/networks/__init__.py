"""The neural network and its optimisers."""
