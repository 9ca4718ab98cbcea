"""Random programs that write through aliases either agree with eager or are refused."""

import os
import random
import runpy

from oarlock import jit
from tests.onnx.exporting import Exported, noise, spec

COUNT = int(os.environ.get("OARLOCK_EXPORT_PROGRAMS", "40"))
STATEMENTS = [
    "{0} = {1} * 0.5 + {2}",
    "{0} = {1}.sin()",
    "{0} = {1}",
    "{0} = {1}.detach()",
    "{0} = {1}.t()",
    "{0} = {1}.reshape([-1]).reshape([2, 2])",
    "{0} = {1}.clone()",
    "{0}.add_({1} * 0.25 + 1)",
    "{0}[0] = {1}[1] + 2",
    "{0}[:, 1].scale_(-2)",
    "rows.append({0})",
    "{0} = rows[-1]",
    "{0}, {1} = {1}, {0}",
]
HEADS = ["if n % 2:", "if n > 1:", "for _ in range(n):"]


def lines(chance, count, depth):
    for _ in range(count):
        if depth < 2 and chance.random() < 0.25:
            yield chance.choice(HEADS)
            yield from (f"    {line}" for line in lines(chance, chance.randint(1, 3), depth + 1))
        else:
            yield chance.choice(STATEMENTS).format(*chance.choices("abc", k=3))


def test_no_write_is_lost_or_misplaced(tmp_path):
    exported = 0
    for seed in range(COUNT):
        chance = random.Random(seed)
        results = ", ".join(chance.sample(["a", "b", "c", "oarlock.stack(rows)"], 2))
        body = [
            "a, b, c, rows = x, x * 2, x * 3, [x * 4]",
            *lines(chance, 6, 0),
            f"return {results}",
        ]
        file = tmp_path / f"program_{seed}.py"
        file.write_text("\n    ".join(["import oarlock\ndef f(x, n):", *body]))
        try:
            model = Exported(runpy.run_path(file)["f"], tmp_path, [spec(2, 2), spec(dtype="int64")])
        except jit.ConversionError as error:
            assert "share memory" in str(error), file.read_text()
            continue
        exported += 1
        for count in range(4):
            try:
                model.check(noise(2, 2), count)
            except AssertionError as error:
                raise AssertionError(f"n = {count} in\n{file.read_text()}") from error
    assert exported > COUNT * 0.6
