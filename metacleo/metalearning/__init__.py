"""What a fit learns from past tasks: similarity, costs and the plan."""
