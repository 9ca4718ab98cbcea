"""Programs that are saved here give the same results in oarlock-run on the other machine."""

import re
import subprocess

import numpy as np
import pytest

import oarlock
from examples import digits, digits_training
from oarlock import _C, jit
from oarlock.nn import functional as F
from tests.ops import table
from tools.bootstrap import toolchain


def test_the_state_of_the_cpp_runtime_is_the_systems_alone(binaries, cpu):
    stateful = r"__cxa_throw|__cxa_get_globals|_Unwind_RaiseException|_ZNSt6locale9_S_globalE"
    for file in binaries:
        command = [toolchain.program(cpu, "nm"), file]
        symbols = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        assert re.findall(rf"(?m) [^Uw] (?:{stateful})$", symbols) == [], file
        assert "oarlock_" not in file.name or " U __cxa_throw" in symbols


def test_no_run_path_leads_to_the_machine_that_built_it(binaries, cpu):
    command = [toolchain.program(cpu, "readelf"), "-d", *binaries]
    dynamic = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    paths = ":".join(re.findall(r"Library r\w*path: \[(.*)\]", dynamic)).split(":")
    assert {path.partition("/")[0] for path in paths} == {"$ORIGIN"}


@pytest.fixture
def run_saved(machine, package, tmp_path):
    def run(function, inputs, *options, **variables):
        named = {f"x{number}": x for number, x in enumerate(inputs)}
        specs = [jit.InputSpec(x.shape, x.dtype, name) for name, x in named.items()]
        jit.save(function, tmp_path / "program", specs)
        oarlock.save(named, tmp_path / "in")
        files = [tmp_path / "program", "--input", tmp_path / "in", "--output", tmp_path / "out"]
        machine.run(package / "bin/oarlock-run", *files, *options, **variables)
        return {name: tensor.numpy() for name, tensor in oarlock.load(tmp_path / "out").items()}

    return run


def test_the_digits_model_on_the_cpu_and_the_simulated_npu(run_saved, machine):
    model = digits.run("cpu", 2, False).model
    images = oarlock.to_tensor(digits_training.load()[1].images)
    results = [run_saved(model, [images], **variant) for variant in machine.variants]
    results.append(run_saved(model, [images], "--device", "npu", OARLOCK_NPU_SIMULATOR="1"))
    for result in results:
        np.testing.assert_allclose(result["output"], model(images).numpy(), rtol=0, atol=1e-5)


def edge_cases(x):
    halvings = oarlock.zeros([], "int64")
    rest = x[-1]
    while rest > 1:
        rest, halvings = rest / 2, halvings + 1
    return {
        "halvings": halvings,
        "relu": F.relu(x),
        "maximum": oarlock.maximum(x, x.flip(0)),
        "quotient": x / x.flip(0),
        "sqrt": x.sqrt(),
        "floor": x.floor(),
        "exp": x.exp(),
        "tanh": x.tanh(),
        "gelu": F.gelu(x),
        "float16": x.astype("float16").astype(x.dtype),
        "int32 of float16": x.astype("float16").astype("int32"),
        **{name: x.astype(name) for name in ("uint8", "int8", "int16", "int32", "int64")},
    }


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_edge_cases_give_the_same_numbers(run_saved, dtype):
    special = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-40, 300.5, -200.5, 7e4, 3e9, -3e9, 1e19]
    x = oarlock.to_tensor([*special, *np.linspace(-90, 90, 200).tolist()], dtype)
    results = run_saved(edge_cases, [x])
    # NEON has fma, so it rounds as AVX2 does, and not as SSE2.
    tolerance = 1e-5 if _C.simd_level() == "baseline" else 0
    for name, tensor in edge_cases(x).items():
        result, expected = results[name], tensor.numpy()
        np.testing.assert_allclose(result, expected, rtol=tolerance, err_msg=name)
        assert (
            np.signbit(result[expected == 0]).tolist()
            == np.signbit(expected[expected == 0]).tolist()
        )


def is_dense_and_pure(op, arguments):
    if op.endswith("_") or _C.tracing.op_schema(op)["random"]:
        return False
    return not any(
        x.is_sparse() for x in table.tensors_in([arguments, table.call_op(op, arguments)])
    )


@pytest.mark.parametrize("part", range(8))
def test_the_calls_of_the_operator_table(run_saved, part):
    ops = sorted(table.recorded_calls().items())[part::8]
    calls = [
        (op, table.binding(op), table.python_arguments(op, given))
        for op, each in ops
        for given in each
        if is_dense_and_pure(op, given)
    ]

    def program(*tensors):
        rest = list(tensors)
        results = {}
        for op, function, given in calls:
            args, kwargs = table.map_leaves(
                lambda leaf: rest.pop(0) if isinstance(leaf, oarlock.Tensor) else leaf, given
            )
            returned = function(*args, **kwargs)
            for output in table.tensors_in(
                [*returned] if isinstance(returned, tuple) else returned
            ):
                results[f"{op} {len(results)}"] = output
        return results

    inputs = table.tensors_in(calls)
    results, expected = run_saved(program, inputs), program(*inputs)
    assert len(results) == len(expected) > 50
    for name, tensor in expected.items():
        np.testing.assert_allclose(results[name], tensor.numpy(), 1e-5, 1e-5, err_msg=name)
