"""A few seeds of what random_runs.py tries by the thousand."""

import collections

import pytest
from program_grammar import THEMES
from programs import deep_program, themed_program
from random_runs import Difference, check, explain

from oarlock import jit


@pytest.mark.parametrize("seed", range(40))
def test_deep_control_flow_is_one_program_that_agrees_with_eager(seed, tmp_path):
    program = deep_program(seed)
    print(program.text())
    report = check(program, tmp_path, saves=seed % 4 == 0)
    assert report.refusal is None
    assert report.traces <= 1


@pytest.mark.parametrize("theme", THEMES)
def test_most_programs_convert_and_none_differs_silently(theme, tmp_path):
    programs = [p for p in map(themed_program, range(200)) if p.themes[0] == theme]
    agreed = collections.Counter()
    for program in programs:
        try:
            agreed.update(check(program, tmp_path).agreed)
        except Difference as difference:
            pytest.fail(explain(program, difference, tmp_path))
    assert agreed["to_static"] > len(programs) * 0.6
    assert agreed["jit.load"] > 0 and agreed["oarlock-run"] > 0


def test_programs_go_out_through_onnx_and_back(tmp_path):
    programs = [*map(deep_program, range(6)), *map(themed_program, range(24))]
    agreed = collections.Counter()
    for program in programs:
        try:
            agreed.update(check(program, tmp_path, exports=True).agreed)
        except Difference as difference:
            pytest.fail(explain(program, difference, tmp_path))
    assert min(agreed["ONNX Runtime"], agreed["onnx.load"]) > agreed["jit.load"] * 0.7


def test_a_difference_is_found_and_shrunk(tmp_path, monkeypatch):
    def forgets_rows(function, input_spec):
        def call(*args):
            *others, rows = function(*args)
            return *others, rows[:1]

        call.trace_count = 1
        return call

    monkeypatch.setattr(jit, "to_static", forgets_rows)
    program = next(p for p in map(deep_program, range(40)) if "\n    rows.append" in p.text())
    with pytest.raises(Difference, match="differs in result") as caught:
        check(program, tmp_path)
    lines = explain(program, caught.value, tmp_path).splitlines()
    assert [line for line in lines if "append" in line] == ["    rows.append(x)"]
    assert len(lines) < len(program.text().splitlines())
