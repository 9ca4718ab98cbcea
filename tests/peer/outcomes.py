"""Runs one call under oarlock and under Paddle, and says in what the two differ."""

import inspect
import multiprocessing
import numbers
import runpy
import sys
import traceback
from dataclasses import dataclass
from unittest import mock

import numpy as np
import paddle

import oarlock
from tests.api import calls, layers
from tests.ops.case import data


class PaddleAsOarlock:
    """What `import oarlock` gives to the tables of calls. They also name what only we have."""

    def __getattr__(self, name):
        return getattr(paddle if hasattr(paddle, name) else oarlock, name)


def under_paddle(module):
    with mock.patch.dict(sys.modules, oarlock=PaddleAsOarlock()):
        return runpy.run_path(module.__file__)


PADDLE_CALLS, PADDLE_LAYERS = under_paddle(calls)["CALLS"], under_paddle(layers)["LAYERS"]


def in_paddle(path):
    """Paddle's object for a key of `names.PUBLIC`, or None."""
    home, _, name = path.partition(".")
    homes = {"oarlock": paddle, "functional": paddle.nn.functional}
    found = getattr(homes.get(home) or getattr(paddle, home), name, None)
    return (lambda x: getattr(x, name)) if inspect.isdatadescriptor(found) else found


@dataclass
class Result:
    dtype: str | None  # None if it is no tensor.
    value: np.ndarray | None  # None for a place, a handle or the like, which is a library's own.


@dataclass
class Outcome:
    results: list[Result]
    gradients: list  # For each float input and parameter. None where there is none to be had.


class PaddleFailed(Exception):
    pass


def apart(work):
    """Calls `work` in a process of its own, because Paddle crashes on some inputs."""
    reader, writer = multiprocessing.Pipe(duplex=False)

    def send():
        try:
            writer.send(work())
        except Exception:
            writer.send(PaddleFailed(traceback.format_exc(-1)))

    process = multiprocessing.get_context("fork").Process(target=send)
    process.start()
    writer.close()
    try:
        answer = reader.recv()
    except EOFError:
        answer = PaddleFailed("Paddle crashed")
    process.join()
    if isinstance(answer, PaddleFailed):
        raise answer
    return answer


def leaves_of(result):
    if isinstance(result, list | tuple):
        return [leaf for each in result for leaf in leaves_of(each)]
    return [result]


def plain(value):
    if isinstance(value, oarlock.Tensor | paddle.Tensor):
        dense = value.to_dense() if value.is_sparse() else value
        dtype = str(dense.dtype).rpartition(".")[2]
        # NumPy has no bfloat16, and Paddle would give its bits.
        return Result(
            dtype, np.array((dense.astype("float32") if dtype == "bfloat16" else dense).numpy())
        )
    return Result(None, np.array(value) if isinstance(value, np.ndarray | numbers.Number) else None)


def run(library, function, arrays, parameters=(), seed=0):
    library.seed(seed)
    inputs = [library.to_tensor(array) for array in arrays]
    results = [plain(each) for each in leaves_of(function(inputs))]
    floats = [index for index, array in enumerate(arrays) if array.dtype.kind == "f"]
    gradients = gradients_of(library, function, arrays, floats, parameters)
    if all(each is None for each in gradients):
        # Each library refuses the gradients of some inputs, such as class weights.
        gradients = [gradients_of(library, function, arrays, [index])[0] for index in floats]
        gradients += gradients_of(library, function, arrays, [], parameters)
    return Outcome(results, gradients)


def gradients_of(library, function, arrays, chosen, parameters=()):
    """Those of a weighted sum of the results, for the chosen inputs and the parameters."""
    inputs = [
        library.to_tensor(array, stop_gradient=index not in chosen)
        for index, array in enumerate(arrays)
    ]
    leaves = [*(inputs[index] for index in chosen), *parameters]
    for each in parameters:
        each.clear_grad()
    try:
        weighted = [
            (each * library.to_tensor(data(*each.shape, seed=-n)).astype(each.dtype)).sum()
            for n, each in enumerate(leaves_of(function(inputs)), 1)
            if isinstance(each, library.Tensor)
            and each.is_floating_point()
            and not each.stop_gradient
        ]
        if weighted:
            sum(weighted[1:], weighted[0]).backward()
    except Exception:
        return [None] * len(leaves)
    return [None if leaf.grad is None else leaf.grad.astype("float64").numpy() for leaf in leaves]


def are_close(ours, theirs):
    if ours is None or theirs is None:
        return ours is theirs
    return np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs, 2e-4, 2e-5, True)


def gradients_agree(ours, theirs):
    """We have every gradient that Paddle has, unless it is zero, and may have more."""
    return all(
        expected is None or (not expected.any() if found is None else are_close(found, expected))
        for found, expected in zip(ours, theirs, strict=True)
    )


def differences(ours, theirs, is_random):
    """Some of "count", "shape", "dtype", "value" and "gradient"."""
    if len(ours.results) != len(theirs.results):
        return {"count"}
    found = set()
    for one, other in zip(ours.results, theirs.results, strict=True):
        if np.shape(one.value) != np.shape(other.value):
            found.add("shape")
        elif not is_random and not are_close(one.value, other.value):
            found.add("value")
        if one.dtype != other.dtype:
            found.add("dtype")
    if not (found or is_random or gradients_agree(ours.gradients, theirs.gradients)):
        found.add("gradient")
    return found
