"""Help for testing code that uses oarlock. `oarlock.testing.plugin` is a pytest plugin."""
