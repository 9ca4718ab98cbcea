import threading

import pytest
from gradient_tools import leaf

import oarlock


def records():
    return not (leaf(1.0) * 2).stop_gradient


def test_scopes_nest_and_restore_after_an_exception():
    scope = oarlock.no_grad()
    assert records()
    with pytest.raises(KeyError), scope:
        assert not records()
        with oarlock.enable_grad():
            assert records()
            with scope:
                assert not records()
            assert records()
        assert not oarlock.is_grad_enabled()
        raise KeyError
    assert records()


def test_decorators_with_and_without_parentheses():
    assert not oarlock.no_grad()(records)()
    assert not oarlock.no_grad(records)()
    assert oarlock.no_grad(oarlock.enable_grad(records))()
    assert records()


def test_a_decorated_generator_does_not_leak_its_mode():
    @oarlock.no_grad()
    def steps():
        yield records()
        with oarlock.enable_grad():
            yield records()
            yield records()
        yield records()

    assert [(inside, records()) for inside in steps()] == [
        (False, True),
        (True, True),
        (True, True),
        (False, True),
    ]


def test_set_grad_enabled_as_a_call_a_scope_and_a_decorator():
    oarlock.set_grad_enabled(False)
    try:
        assert not records()
    finally:
        oarlock.set_grad_enabled(True)
    with oarlock.set_grad_enabled(False):
        assert not records()
    assert records()
    decorated = oarlock.set_grad_enabled(False)(records)
    assert records()
    assert not decorated()
    with pytest.raises(TypeError, match="bool"):
        oarlock.set_grad_enabled("no")


def test_the_mode_belongs_to_the_thread():
    seen = []
    with oarlock.no_grad():
        thread = threading.Thread(target=lambda: seen.append(records()))
        thread.start()
        thread.join()
    assert seen == [True]


def test_create_graph_records_even_under_no_grad():
    x = leaf(3.0)
    y = x * x
    with oarlock.no_grad():
        (slope,) = oarlock.grad(y, x, create_graph=True)
        assert not oarlock.is_grad_enabled()
    assert oarlock.grad(slope, x)[0].item() == 2.0
