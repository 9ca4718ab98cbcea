"""Runs random programs eagerly, converted, saved and through ONNX, and shrinks any that differ.

tools/bazel run //tools:python -- tests/jit/random_runs.py --count 20000
"""

import argparse
import collections
import contextlib
import dataclasses
import io
import itertools
import re
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import numpy as np
from agreement import const, ints, is_close, observe, var
from onnx_runs import ways_to_run
from program_parts import new_globals
from programs import deep_program, themed_program
from safetensors.numpy import load_file, save_file

import oarlock as ol
from oarlock import jit

RUNNER = Path(ol.__file__).parent / "bin" / "oarlock-run"
ARGUMENTS = ("x", "y", "n", "buffer")
CALLS = 4  # The caller makes its change before the last.
INPUTS = np.random.default_rng(0).uniform(-1, 1, (1009, 3, 3))
STATE = ("state", "calls")
LAYERS = ("net", "hooked")

_file_numbers = itertools.count()


class Difference(AssertionError):
    def __init__(self, way, what, got, expected):
        super().__init__(f"{way} differs in {what}:\n  got      {got}\n  expected {expected}")
        self.kind = way, what


@dataclasses.dataclass
class Report:
    agreed: list = dataclasses.field(default_factory=list)  # The ways that gave eager's results.
    refusal: str | None = None  # Why to_static refused, if it did.
    export_refusal: str | None = None
    traces: int = 0


@dataclasses.dataclass
class Raised:
    cls: type
    own_message: str | None  # Python's own messages differ from version to version.
    attributes: object
    message: str = dataclasses.field(compare=False)

    @staticmethod
    def of(error):
        is_own = type(error) is AssertionError or str(error).startswith("got ")
        return Raised(type(error), str(error) if is_own else None, observe(vars(error)), str(error))


def _specs(program):
    shape = [None if "sizes" in program.themes else 2]
    return [
        jit.InputSpec([], "int64", name) if name == "n" else jit.InputSpec(shape, "float64", name)
        for name in ARGUMENTS
    ]


def _arguments(program, call, leaf):
    size = 2 + call % 2 if "sizes" in program.themes else 2
    x, y, buffer = INPUTS[(program.seed * CALLS + call) % len(INPUTS), :, :size]
    return leaf(x), leaf(y), ints((program.seed + call) % 4), const(buffer)


def _copy_of(program, code):
    namespace = new_globals(with_layers="hooks" in program.themes)
    exec(code, namespace)
    return namespace


def _attempt(function, arguments):
    """The result, or else the exception."""
    ol.seed(0)
    try:
        return function(*arguments)
    except jit.ConversionError:
        raise
    except Exception as error:
        return error


def _effects(function, namespace, arguments):
    """All that can be seen of one call, by name."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        result = _attempt(function, arguments)
    outputs = []
    seen = {"exception": None, "result": None}
    if isinstance(result, Exception):
        seen["exception"] = Raised.of(result)
    else:
        seen["result"] = observe(result, outputs)
    layers = [namespace[name] for name in LAYERS if name in namespace]
    seen |= {
        "arguments": observe(arguments),
        "printed text": printed.getvalue(),
        "random state": ol.get_rng_state(),
        "gradient mode": ol.is_grad_enabled(),
        "Python state": observe([namespace[name] for name in STATE]),
        "layers": observe([[layer.weight, layer.total] for layer in layers]),
    }
    terms = [output.sum() * (i + 1) for i, output in enumerate(outputs) if not output.stop_gradient]
    failure = _attempt(lambda: sum(terms).backward(), ()) if terms else None
    leaves = [*arguments[:2], *(layer.weight for layer in layers)]
    gradients = [(leaf * 0 if leaf.grad is None else leaf.grad).detach() for leaf in leaves]
    # A step of the optimizer may have overwritten what eager saved, for a result of any path.
    seen["gradients"] = None if failure else observe(gradients)
    return seen


def _check_converted(program, code, report):
    eager, traced = _copy_of(program, code), _copy_of(program, code)
    converted = jit.to_static(traced["f"], _specs(program))
    for call in range(CALLS):
        if call == CALLS - 1:
            eager["change"]()
            traced["change"]()
        expected = _effects(eager["f"], eager, _arguments(program, call, var))
        got = _effects(converted, traced, _arguments(program, call, var))
        for what in expected:
            if got[what] != expected[what]:
                raise Difference("to_static", what, got[what], expected[what])
        if expected["gradients"] is None:
            break
    report.traces = converted.trace_count
    report.agreed.append("to_static")


def _as_saved(outcome):
    """What a saved program keeps of a result or an exception."""
    if isinstance(outcome, Exception):
        return next(cls for cls in type(outcome).__mro__ if cls.__module__ == "builtins")
    return [np.asarray(each.numpy() if isinstance(each, ol.Tensor) else each) for each in outcome]


def _compare_saved(way, got, expected):
    if isinstance(got, list) and isinstance(expected, list):
        is_same = len(got) == len(expected) and all(
            a.shape == b.shape and is_close(a, b, 1e-6 if b.dtype == np.float32 else 1e-9)
            for a, b in zip(got, expected, strict=True)
        )
    else:
        is_same = got is expected
    if not is_same:
        raise Difference(way, "result", got, expected)


def _run_natively(path, arguments):
    """The outputs of oarlock-run, or its message."""
    source, target = f"{path}.in", f"{path}.out"
    save_file({name: x.numpy() for name, x in zip(ARGUMENTS, arguments, strict=True)}, source)
    command = [RUNNER, path, "--input", source, "--output", target]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1):
        raise Difference("oarlock-run", "exit status", run.returncode, "0 or 1")
    if run.returncode:
        return run.stderr
    return [output for _, output in sorted(load_file(target).items())]


def _keeps_state(program):
    """A call that stops midway may have changed Python state, which a saved program lacks."""
    return bool({"hooks", "state"} & {*program.themes})


def _check_saved(program, code, path, report):
    eager = _copy_of(program, code)
    # jit.save raises what the function raises on every path.
    failure = _attempt(jit.save, (_copy_of(program, code)["f"], path, _specs(program)))
    if "cannot call back" in str(failure):
        return
    loaded = None if failure else jit.load(path)
    for call in range(CALLS):
        expected = _as_saved(_attempt(eager["f"], _arguments(program, call, const)))
        arguments = _arguments(program, call, const)
        if failure:
            if isinstance(expected, list):
                raise Difference("jit.save", "exception", repr(failure), expected)
            if _keeps_state(program):
                break
            continue
        if call == 0 and "ol.rand" not in program.text():  # The runner has no seed.
            got = _run_natively(path, arguments)
            if isinstance(got, list):
                _compare_saved("oarlock-run", got, expected)
                report.agreed.append("oarlock-run")
            elif "which only Python can tell" not in got:  # That one is a refusal.
                if isinstance(expected, list):
                    raise Difference("oarlock-run", "exception", got, expected)
                report.agreed.append("oarlock-run")
        _compare_saved("jit.load", _as_saved(_attempt(loaded, arguments)), expected)
        if not isinstance(expected, list) and _keeps_state(program):
            break
    report.agreed += ["jit.load"] * (not failure)


def _check_exported(program, code, path, report):
    eager, function = _copy_of(program, code), _copy_of(program, code)["f"]
    try:
        ol.onnx.export(function, path, _specs(program))
    except jit.ConversionError as error:
        report.export_refusal = str(error).partition("\n")[0]
        return
    ways = ways_to_run(f"{path}.onnx")
    for call in range(CALLS):
        expected = _attempt(eager["f"], _arguments(program, call, const))
        for way, run in ways.items():
            got = run(*_arguments(program, call, const))
            if not isinstance(expected, Exception):
                _compare_saved(way, got, _as_saved(expected))
            # Python's own errors, such as that of `math.log(0)`, are left to the runtime.
            elif isinstance(got, list) and _is_raised_on_purpose(expected):
                raise Difference(way, "exception", got, expected)
        if isinstance(expected, Exception) and _keeps_state(program):
            break
    report.agreed += ways


def _is_raised_on_purpose(error):
    """An assert's condition may raise an error of Python's own."""
    line = traceback.extract_tb(error.__traceback__)[-1].line
    return type(error) is AssertionError or line.startswith("raise")


def check(program, folder, *, saves=True, exports=False):
    """Raises Difference if some way of running the program is silently unlike eager."""
    source = program.text()
    file = Path(folder, f"program_{next(_file_numbers)}.py")
    file.write_text(source)
    report = Report()
    with warnings.catch_warnings(action="ignore"):
        code = compile(source, str(file), "exec")
        try:
            _check_converted(program, code, report)
        except jit.ConversionError as error:
            report.refusal = str(error).partition("\n")[0]
        if saves and report.refusal is None:
            with contextlib.suppress(jit.ConversionError), contextlib.redirect_stdout(None):
                _check_saved(program, code, str(Path(folder, "saved")), report)
                if exports and "jit.load" in report.agreed:
                    _check_exported(program, code, str(Path(folder, "exported")), report)
    file.unlink()
    return report


def explain(program, difference, folder):
    """The smallest program that is found to differ in the same way, and how it does."""
    latest = difference

    def still_fails(candidate):
        nonlocal latest
        try:
            way = difference.kind[0]
            check(candidate, folder, saves=way != "to_static", exports="onnx" in way.lower())
        except Difference as found:
            if found.kind == difference.kind:
                latest = found
                return True
        except SyntaxError:  # Such as a `break` that has lost its loop.
            pass
        return False

    smallest = program.shrunk(still_fails)
    return f"Seed {program.seed}, with {', '.join(program.themes)}:\n{smallest.text()}{latest}\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--deep", action="store_true", help="deep control flow, with no themes")
    parser.add_argument("--save-every", type=int, default=1, help="save one program in this many")
    parser.add_argument("--no-onnx", action="store_true", help="do not export what is saved")
    parser.add_argument("--shrink", type=int, default=10, help="how many differences to shrink")
    options = parser.parse_args()

    agreed, refusals, differing = collections.Counter(), collections.Counter(), []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.first, options.first + options.count):
            program = (deep_program if options.deep else themed_program)(seed)
            try:
                saves = seed % options.save_every == 0
                report = check(program, folder, saves=saves, exports=not options.no_onnx)
            except Difference as difference:
                differing.append(seed)
                if len(differing) <= options.shrink:
                    print(explain(program, difference, folder), flush=True)
            except Exception:
                differing.append(seed)
                print(f"Seed {seed}:\n{program.text()}{traceback.format_exc()}", flush=True)
            else:
                agreed.update(report.agreed)
                reason = report.refusal or report.export_refusal
                refusals.update([re.sub(r"\d+", "N", reason)] if reason else [])
    print(f"{options.count} programs in {time.process_time():.0f} s, without oarlock-run's time")
    print("Agreed with eager:", ", ".join(f"{count} in {way}" for way, count in agreed.items()))
    print(f"Refused: {refusals.total()}")
    for reason, count in refusals.most_common(12):
        print(f"{count:7} {reason:.120}")
    print(f"Differed: {len(differing)}", *differing[:100])
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
