"""Both sides of a condition on a tensor, and the join of the states that they end in."""
