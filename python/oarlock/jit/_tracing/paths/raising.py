"""Makes the program raise what a path raised, after all that eager code does on its way out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from oarlock.jit._errors import ConversionError, location_of
from oarlock.jit._ir import Node
from oarlock.jit._tracing.program.callbacks import call_with_changes, call_with_copies
from oarlock.jit._tracing.program.tracer import Modes, Tracer
from oarlock.jit._tracing.values.objects import is_user_function
from oarlock.jit._tracing.values.symbolic import Text

_MAX_CHANGES = 32  # Each raise repeats them all, so their number must be bounded.


class AlwaysRaises(BaseException):
    """The program raises before it gets here, on every path, so tracing must not go on."""


def as_in_eager(error: Exception) -> Exception:
    """In a block, a function's local variables are free ones, which Python reports otherwise."""
    if type(error) is NameError and "free variable" in str(error):
        message = str(error).replace("free", "local", 1).removesuffix(" in enclosing scope")
        return UnboundLocalError(message).with_traceback(error.__traceback__)
    return error


def raise_later(tracer: Tracer, error: Exception) -> None:
    """Make the program raise `error`, if it takes this path."""
    error = as_in_eager(error)
    is_caught = any(isinstance(error, handler.caught()) for handler in tracer.handlers)
    # Until a run has acted, the eager call can take its place, which costs nothing beforehand.
    may_have_acted = tracer.acted_since is not None or tracer.clock.loop_start is not None
    if (may_have_acted or tracer.embeds_state) and not is_caught:
        makes_changes = not tracer.embeds_state
        if _unwind(tracer, error, lambda: _add_raise(tracer, error, makes_changes=makes_changes)):
            return
    if tracer.embeds_state and (is_caught or tracer.cleanups):
        message = (
            f"this raises {type(error).__name__}, but a saved program cannot run the except, "
            "finally or __exit__ that would handle it"
        )
        tracer.add_node(Node("raise", [ConversionError, message], [], location=location_of(error)))
    else:
        _add_raise(tracer, error, makes_changes=False)


def ends_as_it_began(tracer: Tracer, error: Exception) -> bool:
    """Whether the cleanups for an error at this point need no node, and leave nothing changed."""
    nodes, answer = tracer.scope.nodes, False
    count = len(nodes)

    def look() -> None:
        nonlocal answer
        tracer.notice_decimal_flags()
        tracer.heap.journal.settle()
        needs_no_node = tracer.lock_nodes.issuperset(nodes[count:])
        answer = needs_no_node and not tracer.heap.journal.changed and tracer.keeps_modes()

    if tracer.native_handler() is None:
        _unwind(tracer, error, look)
    return answer


def _unwind(tracer: Tracer, error: Exception, finish: Callable[[], None]) -> bool:
    """Trace each cleanup, and then `finish`. False, with nothing traced, if it cannot."""
    cleanups, handlers, modes = list(tracer.cleanups), list(tracer.handlers), Modes.now()
    guards = list(tracer.guards)
    nodes, count = tracer.scope.nodes, len(tracer.scope.nodes)
    try:
        roots = [*(cleanup.run for cleanup in cleanups), *tracer.reads.decimals.variables()]
        with tracer.heap.trying(roots):
            while tracer.cleanups:
                cleanup = tracer.cleanups.pop()
                tracer.handlers[:] = cleanup.handlers
                inner = [guard for guard in tracer.guards if guard not in cleanup.guards]
                tracer.modes_outside(inner).restore()
                tracer.guards[:] = cleanup.guards
                if cleanup.run is None or cleanup.run(error) is not False:
                    break
            else:
                finish()
                return True
    except AlwaysRaises:
        return True
    except MemoryError:
        raise
    except Exception:
        tracer.refusal = None  # Only a run that gets here needs to be refused.
    finally:
        tracer.cleanups[:], tracer.handlers[:], tracer.guards[:] = cleanups, handlers, guards
        modes.restore()
    del nodes[count:]
    return False


def _add_raise(tracer: Tracer, error: Exception, *, makes_changes: bool) -> None:
    journal, location = tracer.heap.journal, location_of(error)
    journal.settle()
    is_unchanged = not journal.changed
    # Otherwise the eager call may yet be made, which would make the changes a second time.
    is_all_there_is = tracer.keeps_modes() and tracer.native_handler() is None
    if makes_changes and is_all_there_is and 0 < len(journal.changed) <= _MAX_CHANGES:
        call_with_changes(
            tracer, _raise, (_parts_of(tracer, error),), {}, location, only_reads=True
        )
    elif (message := _message_of(tracer, error)) is not None:
        node = Node("raise", [type(error), *map(tracer.operand, message)], [], location=location)
        tracer.add_node(node, has_made_changes=is_unchanged)
    else:
        call_with_copies(
            tracer, _raise, (_parts_of(tracer, error),), {}, location, has_made_changes=is_unchanged
        )


def _message_of(tracer: Tracer, error: BaseException) -> list[object] | None:
    """The parts of its message, if the program can make `error` from those without Python."""
    arguments = error.args
    has_more = error.__cause__ is not None or tracer.heap.is_outside(error)
    if (
        vars(error)
        or is_user_function(type(error).__init__)
        or (has_more and not tracer.embeds_state)
    ):
        return None
    if len(arguments) == 1 and type(arguments[0]) is Text and arguments[0].is_plain:
        return [value for value, _, _ in arguments[0].parts]
    return list(arguments) if [type(part) for part in arguments] in ([], [str]) else None


def _parts_of(tracer: Tracer, error: BaseException | None) -> object:
    """What `_made_from` takes, in a form that a run can build."""
    if error is None or (tracer.heap.is_outside(error) and not tracer.heap.has_a_new_cause(error)):
        return error
    cause = _parts_of(tracer, error.__cause__)
    if tracer.heap.is_outside(error):
        return {"itself": error, "cause": cause}
    return {"cls": type(error), "args": error.args, "fields": vars(error), "cause": cause}


def _made_from(parts: Any) -> Any:
    if type(parts) is not dict:
        return parts
    if "itself" in parts:
        parts["itself"].__cause__ = _made_from(parts["cause"])
        return parts["itself"]
    error = parts["cls"].__new__(parts["cls"], *parts["args"])
    error.args = parts["args"]
    vars(error).update(parts["fields"])
    if parts["cause"] is not None:
        error.__cause__ = _made_from(parts["cause"])
    return error


def _raise(parts: object) -> None:
    raise _made_from(parts)
