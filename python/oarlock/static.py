"""Where Paddle scripts look for `InputSpec`."""

from oarlock.jit import InputSpec

__all__ = ["InputSpec"]
