"""What the tracer knows of `to_static` and `not_to_static`, which are built on top of it."""

from typing import Any

NOT_TO_STATIC = "_oarlock_not_to_static"  # The attribute that marks a function.


class Converted:
    """A converted function, which a trace follows into instead of calling."""

    _cache: Any  # Its `function` is the original.
    _bound: tuple[object, ...] = ()


class BoundConverted(Converted):
    """A converted method of one instance. Each access makes a new one, like a bound method."""
