"""Argument types for the examples."""

import argparse
import os

import oarlock


def device(text: str) -> str:
    """The full name of a device that exists."""
    try:
        with oarlock.device_guard(text):
            return oarlock.get_device()
    except (ValueError, IndexError, RuntimeError) as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a positive whole number, got {text!r}")
    return int(text)


def user_path(text: str) -> str:
    """A path from where the user stands, which is not where `bazel run` starts a program."""
    return os.path.join(os.environ.get("BUILD_WORKING_DIRECTORY", ""), os.path.expanduser(text))
