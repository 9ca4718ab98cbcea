"""What traced code holds: stand-ins for run-time values, and Python objects."""
