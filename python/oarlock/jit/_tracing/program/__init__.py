"""The ops recorded so far, and the recipes that make Python objects of their results."""
