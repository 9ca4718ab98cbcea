"""A pytest plugin. Turn it on with `-p oarlock.testing.plugin`, or in `pytest_plugins`.

`@pytest.mark.to_static_on_and_off` runs a test once with conversion on and once with it off. Any
test that leaves the conversion switch, the gradient mode, `auto_cast`, a device or a stream changed
fails, and the setting is put back, so that the tests after it are not affected. `--check-to-static`
compares each converted call with the eager one, as `jit.check_to_static_guard` does.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

import pytest

import oarlock
from oarlock import _C, jit, npu
from oarlock.jit._switch import CHECKING, is_checking, is_enabled

__all__ = ["to_static_enabled"]

_MARKER = "to_static_on_and_off"
_has_own_fixture = pytest.StashKey[bool]()


class _Setting(NamedTuple):
    name: str
    read: Callable[[], object]
    write: Callable[[Any], object]


def _settings() -> list[_Setting]:
    settings = [
        _Setting("the to_static switch", is_enabled, jit.enable_to_static),
        _Setting("the gradient mode", oarlock.is_grad_enabled, oarlock.set_grad_enabled),
        _Setting("the default device", oarlock.get_device, oarlock.set_device),
        _Setting("auto_cast", _C.precision.auto_cast_rules, _C.guards.AUTO_CAST.set),
    ]
    if npu.is_initialized():
        for index in range(npu.device_count()):
            read = functools.partial(npu.current_stream, index)
            settings.append(_Setting(f"the stream of npu:{index}", read, npu.set_stream))
        # Last, because setting a stream makes its device current.
        settings.append(_Setting("the current NPU", npu.current_device, npu.set_device))
    return settings


def _read_all() -> dict[str, object]:
    return {setting.name: setting.read() for setting in _settings()}


def _fail_if_leaked(before: dict[str, object]) -> None:
    """Put back each setting that differs from `before`, and then fail."""
    after = _read_all()
    if npu.is_initialized():
        # The test may have been the first to use the NPU.
        streams = {
            f"the stream of npu:{i}": npu.default_stream(i) for i in range(npu.device_count())
        }
        before = {"the current NPU": 0, **streams, **before}
    leaks = [
        f"{name} was {before[name]} and is now {value}"
        for name, value in after.items()
        if value != before[name]
    ]
    if leaks:
        for setting in _settings():
            if setting.read() != before[setting.name]:
                setting.write(before[setting.name])
        pytest.fail(f"this test leaked state: {'; '.join(leaks)}. Use a guard.", pytrace=False)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("oarlock").addoption(
        "--check-to-static",
        action="store_true",
        help="run each converted call both ways, and fail at the first difference",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{_MARKER}: run with conversion on, and with it off")
    if config.getoption("--check-to-static"):
        config.add_cleanup(functools.partial(CHECKING.set, is_checking()))
        CHECKING.set(True)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if metafunc.definition.get_closest_marker(_MARKER):
        metafunc.parametrize(
            "to_static_enabled", [True, False], ids=["to_static", "eager"], indirect=True
        )


@pytest.fixture(autouse=True)
def to_static_enabled(request: pytest.FixtureRequest) -> Iterator[bool]:
    """Whether conversion is on for this run of the test."""
    before = _read_all()
    if hasattr(request, "param"):
        with jit.enable_to_static_guard(request.param):
            yield request.param
    else:
        yield is_enabled()
    _fail_if_leaked(before)


def pytest_fixture_setup(
    fixturedef: pytest.FixtureDef[object], request: pytest.FixtureRequest
) -> None:
    module = getattr(fixturedef.func, "__module__", None) or ""
    if fixturedef.scope == "function" and not module.startswith(("_pytest", __name__)):
        request.node.stash[_has_own_fixture] = True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    before = _read_all()
    result = yield
    # A fixture may yet put things back, so then the verdict waits until it has been torn down.
    if not item.stash.get(_has_own_fixture, False):
        _fail_if_leaked(before)
    return result
