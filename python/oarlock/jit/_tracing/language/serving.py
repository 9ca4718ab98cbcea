"""`emit` and `State`, as nodes of a program.

A converted function shares its receiver and each State with eager code, so it calls back into
Python. A saved program has state of its own, for which the State's initial tensor stands.
"""

from __future__ import annotations

from typing import Any

from oarlock._tensor import Tensor
from oarlock.jit._emitting import check_emitted, emit
from oarlock.jit._errors import eagerly
from oarlock.jit._ir import Node, Operand
from oarlock.jit._state import State
from oarlock.jit._tracing.language.calls import override
from oarlock.jit._tracing.program.callbacks import call_later, call_with_copies
from oarlock.jit._tracing.program.tracer import Tracer, current
from oarlock.jit._tracing.values.symbolic import Number, untraced


@override(emit)
def _emit(_: object, name: str, value: Any) -> None:
    eagerly(check_emitted, name, value, value.kind if type(value) is Number else type(value))
    if (tracer := current()).embeds_state:
        tracer.emit("emit", [name, value], 0)
    else:
        call_later(tracer, emit, (name, value), {})  # The receiver may touch any Python object.


def read_state(tracer: Tracer, state: State) -> Tensor:
    if tracer.embeds_state:
        symbol = tracer.symbol()
        tracer.add_node(Node("state.get", [state._initial], [symbol]))
    else:
        (symbol,) = call_with_copies(tracer, state._read, (), {}, None, outputs=1)
    return tracer.placeholder(state._shape, state._initial, symbol)


def assign_state(tracer: Tracer, state: State, value: object) -> None:
    eagerly(state._check, value)
    tracer.note_act()
    if tracer.embeds_state:
        _set_saved_state(tracer, state, tracer.operand(value))
    else:
        call_with_copies(tracer, state._assign, (value,), {}, None)


@override(State.reset)
def _reset(_: object, state: State) -> None:
    tracer = current()
    tracer.note_act()
    if tracer.embeds_state:
        with untraced():
            constant = state._initial.detach()  # The same memory, as a weight that is not state.
        _set_saved_state(tracer, state, constant)
    else:
        call_with_copies(tracer, state.reset, (), {}, None)


def _set_saved_state(tracer: Tracer, state: State, value: Operand) -> None:
    tracer.add_node(Node("state.set", [state._initial, value, list(state._shape)], []))
