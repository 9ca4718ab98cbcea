"""What each construct of Python does while tracing. Start at `operators`."""
