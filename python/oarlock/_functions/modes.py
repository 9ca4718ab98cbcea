"""Paddle's switches for what oarlock lacks: static graphs, and handlers for signals."""

from oarlock._device import PlaceLike, set_device

__all__ = ["disable_signal_handler", "disable_static", "in_dynamic_mode"]
__pure__ = True


def disable_static(place: PlaceLike | None = None) -> None:
    """Makes `place`, if given, the default device. There is no static mode to leave."""
    if place is not None:
        set_device(place)


def in_dynamic_mode() -> bool:
    """True, also under `to_static`, so that converted code takes the path that eager code does."""
    return True


def disable_signal_handler() -> None:
    """Does nothing, since oarlock installs no handler for a fatal signal."""
