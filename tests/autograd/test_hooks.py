import pytest
from gradient_tools import assert_values, leaf

import oarlock


def test_hooks_run_in_order_on_the_summed_gradient():
    x, seen = leaf([1.0]), []
    hidden = x * 1
    hidden.register_hook(lambda g: seen.append(g.item()))
    hidden.register_hook(lambda g: g * 10)
    removed = hidden.register_hook(lambda g: g * 0)
    x.register_hook(lambda g: g + 1)
    assert removed.remove()
    assert not removed.remove()
    (hidden * 2 + hidden * 3).backward()
    assert seen == [5.0]
    assert_values(x.grad, [51.0])


def test_a_hook_may_write_to_its_argument_and_remove_itself():
    x, y = leaf([1.0]), leaf([1.0])

    def once(gradient):
        handle.remove()
        gradient.scale_(7.0)

    handle = y.register_hook(once)
    for _ in range(2):
        (x + y).backward()
    assert_values(x.grad, [2.0])
    assert_values(y.grad, [8.0])


@pytest.mark.parametrize(
    ("hook", "error"),
    [(lambda g: 1 / 0, ZeroDivisionError), (lambda g: g.sum(), ValueError), (str, TypeError)],
)
def test_a_failing_hook_fails_the_pass(hook, error):
    x = leaf([1.0, 2.0])
    x.register_hook(hook)
    with pytest.raises(error):
        (x * 2).backward()
    assert x.grad is None
    assert oarlock.is_grad_enabled()
