import json
import re
import threading

import pytest

import oarlock as ol
from oarlock import jit, profiler
from oarlock.profiler import Profiler, ProfilerState, RecordEvent, SummaryView


def quiet(**options):
    return Profiler(on_trace_ready=lambda _: None, **options)


def events_of(recorded, folder):
    recorded.export(folder / "trace.json")
    return json.loads((folder / "trace.json").read_text())["traceEvents"]


def loss_of(x):
    with RecordEvent("inside"):
        return (x @ x).sum()


@pytest.mark.parametrize("place", ["cpu", "npu:1"])
def test_the_trace_has_ops_forward_and_backward_eager_and_converted(place, tmp_path):
    x = ol.to_tensor([[1.0, 2], [3, 4]], place=place, stop_gradient=False)
    converted = jit.to_static(loss_of)
    with quiet(record_shapes=True, profile_memory=True) as recorded:
        loss_of(x)
        converted(x).backward()
    x + x
    step, inside, product, *rest = events = events_of(recorded, tmp_path)
    assert [(each["name"], each["cat"]) for each in events] == [
        ("ProfileStep#0", "ProfileStep"),
        ("inside", "PythonUserDefined"),
        ("matmul", "eager"),
        ("sum", "eager"),
        ("matmul", "converted"),
        ("sum", "converted"),
        ("sum_grad", "backward"),
        ("matmul_grad", "backward"),
    ]
    assert product["args"] == {"input_shapes": [[2, 2], [2, 2]], "new_bytes": 16}
    for outer, inner in [(inside, product), *((step, each) for each in rest)]:
        assert outer["ts"] < inner["ts"] < inner["ts"] + inner["dur"] < outer["ts"] + outer["dur"]


def test_a_fused_group_is_one_span(tmp_path):
    chain, x = jit.to_static(lambda x: (x * 2 + 1).tanh()), ol.ones([8])
    with quiet() as recorded:
        chain(x)
    _, group = events_of(recorded, tmp_path)
    assert group["name"].startswith("fused")


def tables(recorded, capsys, **options):
    recorded.summary(**options)
    texts = capsys.readouterr().out.strip().split("\n\n")
    return [[re.split(r"(?<=\S)  +", row) for row in text.splitlines()] for text in texts]


def test_the_tables_add_up_the_trace(tmp_path, capsys):
    with quiet(record_shapes=True) as recorded:
        for size in (2, 2, 3):
            loss_of(ol.to_tensor([[1.0] * size] * size))
    overview, ops, events = tables(recorded, capsys, time_unit="us")
    assert [row[:2] for row in overview] == [
        ["Overview", "Calls"],
        ["steps", "1"],
        ["eager ops", "6"],
    ]
    assert [row[:2] for row in events] == [["Event", "Calls"], ["inside", "3"]]
    rows = {name: numbers for name, *numbers in ops}
    times = [each["dur"] for each in events_of(recorded, tmp_path) if each["name"] == "matmul"]
    expected = [3, sum(times), sum(times) / 3, max(times), min(times)]
    assert list(map(float, rows["matmul"][:5])) == pytest.approx(expected, abs=1e-3)
    assert rows["  [2, 2] [2, 2]"][0] == "2"
    options = {"op_detail": False, "time_unit": "ns", "views": SummaryView.OperatorView}
    (by_min,) = tables(recorded, capsys, sorted_by=profiler.SortedKeys.CPUMin, **options)
    assert len(by_min) == 3 and float(by_min[1][5]) >= float(by_min[2][5])


def test_other_threads_are_recorded(capsys):
    with quiet() as recorded:
        thread = threading.Thread(target=RecordEvent("work")(lambda: ol.ones([1])))
        thread.start()
        thread.join()
        ol.zeros([1])
    found = tables(recorded, capsys, thread_sep=True, views=[SummaryView.OperatorView])
    assert [(header[0], row[0]) for header, row in found] == [
        (f"Op, thread {thread.native_id}", "ones"),
        (f"Op, thread {threading.get_native_id()}", "zeros"),
    ]


@pytest.mark.parametrize(
    ("scheduler", "expected"),
    [
        ((2, 4), [[2, 3]]),
        (profiler.make_scheduler(closed=1, ready=1, record=2, skip_first=1), [[3, 4], [7, 8]]),
        (profiler.make_scheduler(closed=0, ready=0, record=1, repeat=2), [[0], [1]]),
        (lambda step: ProfilerState.RECORD if step == 5 else ProfilerState.CLOSED, [[5]]),
    ],
)
def test_the_scheduler_chooses_the_steps_of_each_file(scheduler, expected, tmp_path):
    export = profiler.export_chrome_tracing(tmp_path / "logs", "worker")
    with Profiler(scheduler=scheduler, on_trace_ready=export, record_shapes=True) as recorded:
        for step in range(10):
            ol.to_tensor([0.0] * step).exp()
            recorded.step()
    files = [json.loads(path.read_text()) for path in sorted(tmp_path.glob("logs/worker_*.json"))]
    ops = [[each for each in file["traceEvents"] if each["name"] == "exp"] for file in files]
    assert [[op["args"]["input_shapes"][0][0] for op in file] for file in ops] == expected


def test_a_timer_records_nothing_and_gives_the_rate():
    with Profiler(timer_only=True) as timer:
        timer.step(num_samples=32)
        assert re.fullmatch(
            r" batch_cost: [\d.]+ s ips: [\d.]+ images/s", timer.step_info("images")
        )
        timer.step()
        assert timer.step_info().endswith("steps/s")
    with pytest.raises(RuntimeError, match="nothing to export"):
        timer.export("unwritten.json")


def test_a_second_profiler_is_refused_and_an_error_ends_the_recording(tmp_path):
    with pytest.raises(RuntimeError, match="recorded already"), quiet() as outer:
        ol.ones([1])
        quiet().start()
    assert events_of(outer, tmp_path)[1]["name"] == "ones"
    with quiet() as later:
        pass
    assert len(events_of(later, tmp_path)) == 1
