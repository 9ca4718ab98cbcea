"""Code that runs without being rewritten: whether it may, and what it might read."""
