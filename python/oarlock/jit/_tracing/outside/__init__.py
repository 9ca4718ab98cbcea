"""State that is older than the trace: what was read of it, and what was changed."""
