"""`backward` and `grad`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, overload

from oarlock import _C

if TYPE_CHECKING:
    from oarlock._tensor import Tensor

    Tensors = Tensor | Sequence[Tensor]
    Gradients = Tensor | Sequence[Tensor | None] | None


def backward(
    tensors: Tensors,
    grad_tensors: Gradients = None,
    retain_graph: bool = False,
    *,
    dump_backward_graph_path: None = None,
) -> None:
    """Adds the gradients of `tensors` to the `grad` of every leaf that they depend on.

    `grad_tensors` weighs each of them, and defaults to ones. The pass frees the tensors that were
    saved for it, unless `retain_graph` is true.
    """
    _refuse_dump(dump_backward_graph_path)
    _C.autograd.backward(_tensors("tensors", tensors), _gradients(grad_tensors), bool(retain_graph))


@overload
def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Gradients = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: Literal[False] = False,
    no_grad_vars: Tensors | None = None,
    *,
    dump_backward_graph_path: None = None,
) -> list[Tensor]: ...
@overload
def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Gradients = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool = False,
    no_grad_vars: Tensors | None = None,
    *,
    dump_backward_graph_path: None = None,
) -> list[Tensor | None]: ...
def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Gradients = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool = False,
    no_grad_vars: Tensors | None = None,
    *,
    dump_backward_graph_path: None = None,
) -> Sequence[Tensor | None]:
    """Returns the gradients of `outputs` with respect to `inputs`, and changes no `grad`.

    With `create_graph` the results can be differentiated again; `retain_graph` defaults to it. An
    input that no output depends on is an error, or gives None with `allow_unused`. No gradient
    passes through `no_grad_vars`.
    """
    _refuse_dump(dump_backward_graph_path)
    if not only_inputs:
        raise ValueError("grad: only_inputs must be true; use backward() to fill every leaf's grad")
    return _C.autograd.gradients(
        _tensors("outputs", outputs),
        _tensors("inputs", inputs),
        _gradients(grad_outputs),
        bool(create_graph if retain_graph is None else retain_graph),
        bool(create_graph),
        bool(allow_unused),
        () if no_grad_vars is None else _tensors("no_grad_vars", no_grad_vars),
    )


def _refuse_dump(path: object) -> None:
    if path is not None:
        raise NotImplementedError(
            "dump_backward_graph_path is not supported. oarlock.profiler lists the ops of a pass"
        )


def _tensors(name: str, value: Tensors) -> list[Tensor]:
    tensors = list(value) if isinstance(value, Sequence) else [value]
    for item in tensors:
        if not isinstance(item, _C.TensorBase):
            raise TypeError(f"{name} must be a Tensor or a list of them, got {type(item).__name__}")
    return tensors


def _gradients(value: Gradients) -> list[Tensor | None]:
    if value is None:
        return []
    return list(value) if isinstance(value, Sequence) else [value]
