"""Text that is only shown may quote values of the program, however it is put together."""

import contextlib
import sys
import types

import numpy as np
import pytest
from agreement import agree_over, const, refused

import oarlock as ol
from oarlock import jit

ROWS = [jit.InputSpec([None, 1], "float64")] * 2


def test_every_way_of_formatting_prints_as_in_eager(capsys):
    def f(x, y):
        loss = x.mean()
        print("loss {} of {}".format(loss.numpy(), x.shape))  # noqa: UP032
        print("{0:.2f} {name!r} {{}}".format(loss.item(), name=y.shape))  # noqa: UP032
        print("%5.1f%% %s" % (loss, tuple(x.shape[:1])), "%d" % len(x), 7 % len(x))  # noqa: UP031
        print("loss " + str(loss) + ", " + repr(loss.item()) + f" {(len(x),)}", len(x) + 1)

    converted = jit.to_static(f, ROWS)
    for x in (const([[0.25]]), const([[1], [2]])):
        f(x, x)
        expected = capsys.readouterr().out
        converted(x, x)
        assert capsys.readouterr().out == expected
    assert converted.trace_count == 1


@pytest.mark.parametrize("style", ["f-string", "format", "sum"])
def test_a_check_of_shapes_can_be_saved(style, tmp_path):
    def f(x, y):
        if style == "f-string":
            assert x.shape == y.shape, f"{x.shape} and {tuple(y.shape)}"
        elif style == "format":
            assert x.shape[:-1] == y.shape[:-1], "{} and {}".format(x.shape, tuple(y.shape))  # noqa: UP032
        elif x.shape != y.shape:
            raise AssertionError(str(x.shape) + " and " + str(tuple(y.shape)))
        return x + y

    jit.save(f, tmp_path / "model", ROWS)
    for function in (jit.to_static(f, ROWS), jit.load(tmp_path / "model")):
        assert function(const([[1]]), const([[2]])).item() == 3
        with pytest.raises(AssertionError, match=r"\[1, 1\] and \(2, 1\)"):
            function(const([[1]]), ol.ones([2, 1], "float64"))


def test_text_goes_where_the_function_has_redirected_it(capsys):
    def scenario(convert):
        written = []
        log = types.SimpleNamespace(write=lambda text: written.append(text))

        def f(x):
            with contextlib.redirect_stdout(None):
                print("hidden", x)
            with contextlib.redirect_stdout(log), np.printoptions(precision=1):
                print(x.numpy() / 3, np.ones(1) / 3)
            first, sys.stdout = sys.stdout, log
            print("assigned")
            sys.stdout = first
            print(x.numpy() / 3)

        for value in (1, 2):
            convert(f)(const([value]))
            yield written, capsys.readouterr().out

    agree_over(scenario)


def test_redirecting_to_an_object_of_the_call_is_refused():
    def f():
        with contextlib.redirect_stdout(types.SimpleNamespace(write=len)):
            print("text")  # here

    with refused("cannot redirect"):
        jit.to_static(f)()


def test_a_stream_or_a_formatter_that_the_call_makes_may_go_unused():
    def scenario(convert):
        def f(x):
            with np.printoptions(formatter={"float": lambda value: "?"}):
                print("text")
                with contextlib.redirect_stdout(types.SimpleNamespace(write=len)):
                    (x * x).sum().backward()
            return x.grad

        yield convert(f)(ol.to_tensor([2.0], stop_gradient=False))

    agree_over(scenario)


def test_text_may_be_redirected_to_an_outside_file(capsys):
    def f(x):
        with contextlib.redirect_stdout(sys.stderr):
            print(x.item())

    converted = jit.to_static(f)
    for value in (1.0, 2.0):
        converted(const([value]))
        assert capsys.readouterr() == ("", f"{value}\n")
