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


def utf8_text(text: str) -> str:
    """Python keeps the bytes of an argument that are not UTF-8, and a tokenizer refuses them."""
    if text != text.encode(errors="ignore").decode():
        raise argparse.ArgumentTypeError(f"{text!a} is not valid UTF-8")
    return text


def user_path(text: str) -> str:
    """A path from where the user stands, which is not where `bazel run` starts a program."""
    return os.path.join(os.environ.get("BUILD_WORKING_DIRECTORY", ""), os.path.expanduser(text))
