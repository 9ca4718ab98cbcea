"""`oarlock-gen build` makes a whole element-wise op from its two entries."""

import math
from pathlib import Path

import pytest

SCRIPT = """
import numpy as np, oarlock, bell_ops

values = np.linspace(-3, 3, 19)
x = oarlock.to_tensor(values, stop_gradient=False)
y = bell_ops.bell(x)
for hermite in (1, -values, values**2 - 1, 3 * values - values**3):
    np.testing.assert_allclose(y.numpy(), hermite * np.exp(-(values**2) / 2), atol=1e-14)
    (y,) = oarlock.grad(y.sum(), x, create_graph=True)

function = oarlock.jit.to_static(lambda x: bell_ops.bell(x + 1) * 2)
with oarlock.no_grad():
    assert function(x).tolist() == (bell_ops.bell(x + 1) * 2).tolist()
print(function.program)
"""


@pytest.fixture(scope="module")
def folder(user, tmp_path_factory):
    folder = tmp_path_factory.mktemp("formula")
    example = Path("examples/custom_op_formula").absolute()
    files = ["--ops", example / "ops.yaml", "--backward", example / "backward.yaml"]
    user.run("oarlock-gen", "build", "--library", "bell_ops", *files, cwd=folder, compiler=True)
    (folder / "script.py").write_text(SCRIPT)
    return folder


@pytest.mark.parametrize("level", ["avx2", "baseline"])
def test_it_has_every_order_and_fuses(user, folder, level):
    program = user.run("python", "script.py", cwd=folder, OARLOCK_SIMD=level).stdout
    assert program.count("fused.elementwise") == 1


def test_it_has_npu_kernels(user, folder):
    script = """
import oarlock, bell_ops
oarlock.npu.set_cpu_fallback("error")
x = oarlock.to_tensor(2.0, place="npu", stop_gradient=False)
print(oarlock.grad(bell_ops.bell(x, 2.0), x)[0].item())
"""
    slope = user.run("python", "-c", script, cwd=folder, OARLOCK_NPU_SIMULATOR="1").stdout
    assert float(slope) == pytest.approx(-0.5 * math.exp(-0.5))
