"""Where Paddle scripts look for the arguments of `jit.to_static`."""

from oarlock.jit import InputSpec
from oarlock.jit._build_strategy import BuildStrategy

__all__ = ["BuildStrategy", "InputSpec"]
