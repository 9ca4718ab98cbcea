import os
import pickle
import threading

import numpy as np
import pytest

import oarlock
from oarlock import npu


@pytest.mark.parametrize("index", [-1, 64, 256, 2**16, 2**32, 2**64, -(2**63), -(2**70), "npu:99"])
@pytest.mark.parametrize(
    "call", [npu.set_device, npu.synchronize, npu.Stream, npu.get_device_name, npu.memory_stats]
)
def test_an_index_out_of_range_never_wraps(call, index):
    with pytest.raises(IndexError, match="out of range"):
        call(index)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: npu.set_device("cpu"), ValueError),
        (lambda: npu.set_device("gpu:0"), ValueError),
        (lambda: npu.set_device(0.0), TypeError),
        (lambda: npu.set_device(True), TypeError),
        (lambda: npu.set_device(None), TypeError),
        (lambda: npu.set_stream(0), TypeError),
        (lambda: npu.stream("npu:0"), TypeError),
        (lambda: npu.Stream().wait_event(npu.Stream()), TypeError),
        (lambda: npu.Stream().wait_stream(None), TypeError),
        (lambda: npu.device_of([1]), TypeError),
        (lambda: npu.record_stream(oarlock.ones([1]), npu.Stream()), ValueError),
        (lambda: npu.set_sync_debug_mode("loud"), ValueError),
        (lambda: npu.set_cpu_fallback(False), ValueError),
        (lambda: npu.Event().elapsed_time(npu.Event()), ValueError),
    ],
)
def test_wrong_arguments(call, error):
    with pytest.raises(error):
        call()


@pytest.mark.usefixtures("simulator")
def test_device_guards_nest_decorate_and_restore():
    guard = npu.device("npu:1")
    assert npu.current_device() == 0
    with guard:
        x = oarlock.ones([1]).to("npu")
        assert npu.device(np.int64(2))(npu.current_device)() == 2
        with pytest.raises(KeyError), npu.device(3):
            raise KeyError
        with npu.device(None), npu.device_of(oarlock.ones([1])):
            assert npu.current_device() == 1
        seen = []
        thread = threading.Thread(target=lambda: seen.append(npu.current_device()))
        thread.start()
        thread.join()
    assert (x.place, seen) == ("npu:1", [0])
    assert npu.device_of(x)(npu.current_device)() == 1


@pytest.mark.usefixtures("simulator")
def test_stream_guards_switch_device_and_stay_inside_a_generator():
    side = npu.Stream(2)

    @npu.stream(side)
    def streams():
        yield npu.current_stream()
        yield npu.current_stream()

    for inside in streams():
        assert inside == side
        assert (npu.current_device(), npu.current_stream(2)) == (0, npu.default_stream(2))
    assert side.device == "npu:2"
    assert len({side, inside, npu.Stream(2)}) == 2


@pytest.mark.parametrize("wait", [True, False])
def test_a_stream_sees_another_ones_result_only_after_a_wait(wait):
    if not (wait or npu.is_simulated()):
        pytest.skip("a card may finish in time")
    x = oarlock.to_tensor([1.0], place="npu:0")
    x.scale_(2.0)
    side = npu.Stream()
    if wait:
        side.wait_stream(npu.current_stream())
    with npu.stream(side):
        assert x.item() == (2.0 if wait else 1.0)


def test_events_time_work():
    start, end = npu.Event(enable_timing=True), npu.Event(enable_timing=True)
    assert start.device is None
    x = oarlock.ones([64, 64]).to("npu")
    start.record()
    x @ x
    npu.current_stream().record_event(end)
    while not end.query():
        pass
    assert start.elapsed_time(end) > 0
    assert npu.current_stream().query()
    assert end.device == "npu:0"


@pytest.mark.usefixtures("simulator")
def test_record_stream_keeps_a_freed_view_intact():
    side = npu.Stream()
    view = oarlock.to_tensor([1.0, 2.0, 3.0], place="npu:0")[1:]
    with npu.stream(side):
        doubled = view + view
    npu.record_stream(view, side)
    del view
    others = [oarlock.to_tensor([0.0] * 3, place="npu:0") for _ in range(8)]
    with npu.stream(side):
        assert (doubled.tolist(), len(others)) == ([4.0, 6.0], 8)


def test_memory_is_counted_cached_and_given_back():
    npu.empty_cache()
    npu.reset_peak_memory_stats()
    allocated, reserved = npu.memory_allocated(), npu.memory_reserved()
    free, total = npu.mem_get_info()
    x = oarlock.ones([3 << 20]).to("npu")
    assert npu.memory_allocated() - allocated >= 12 << 20
    assert npu.mem_get_info()[0] < free <= total
    del x
    assert npu.memory_allocated() == allocated < npu.max_memory_allocated()
    assert npu.memory_reserved() == npu.max_memory_reserved() > reserved
    npu.empty_cache()
    assert npu.memory_reserved() == reserved


def test_out_of_memory_is_a_memory_error():
    with oarlock.device_guard("npu"), pytest.raises(MemoryError, match="npu:0 is out of") as caught:
        oarlock.zeros([1 << 40])
    assert isinstance(caught.value, npu.OutOfMemoryError)


def test_driver_errors_are_typed_and_survive_pickling(simulator):
    x = oarlock.to_tensor([1.0], place="npu:0")
    simulator.fail("aclnnExp", code=207000)
    with pytest.raises(npu.UnsupportedError, match=r"^exp: aclnnExp failed") as caught:
        oarlock.exp(x)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.call, error.code) == ("aclnnExp", 207000)
    assert error.code_name == "ACL_ERROR_RT_FEATURE_NOT_SUPPORT"
    assert "injected failure" in error.driver_message


@pytest.mark.usefixtures("simulator")
def test_tensors_on_two_devices_are_both_named():
    x = oarlock.ones([1])
    with pytest.raises(ValueError, match=r"npu:1.*npu:2"):
        x.to("npu:1") + x.to("npu:2")


def test_sync_debug_mode():
    x = oarlock.to_tensor([1.0], place="npu:0")
    try:
        npu.set_sync_debug_mode("warn")
        with pytest.warns(RuntimeWarning, match="makes the host wait"):
            npu.synchronize()
        npu.set_sync_debug_mode(2)
        assert npu.get_sync_debug_mode() == "error"
        y = x + x
        with pytest.raises(RuntimeError, match="a copy to the host"):
            y.item()
    finally:
        npu.set_sync_debug_mode("off")
    assert y.item() == 2.0


def test_import_loads_no_driver_and_queries_initialise_nothing(run_script):
    output = run_script("""
        import os, pathlib
        oarlock.ones([2]).sum()
        before = pathlib.Path("/proc/self/maps").read_text()
        library = os.path.realpath(npu.driver_info().library)
        print(library in before, library in pathlib.Path("/proc/self/maps").read_text())
        npu.device_count(), npu.get_device_name(), npu.current_stream(), npu.memory_allocated()
        print(npu.is_initialized())
    """)
    assert output == "False True\nFalse\n"


@pytest.mark.usefixtures("simulator")
def test_without_a_driver_the_cpu_works_and_errors_say_why(run_script):
    output = run_script(
        """
        print(npu.is_available(), npu.is_simulated(), npu.device_count())
        print(oarlock.ones([2]).sum().item())
        npu.empty_cache()
        for call in npu.current_device, npu.init, lambda: oarlock.ones([1]).to("npu"):
            try:
                call()
            except RuntimeError as error:
                print(npu.driver_info().problem in str(error))
        """,
        OARLOCK_NPU_SIMULATOR_LIBRARY="/no/such/library.so",
    )
    assert output == "False False 0\n2.0\nTrue\nTrue\nTrue\n"


def test_a_forked_child_gets_a_clear_error_and_exit_is_clean_with_work_in_flight(run_script):
    output = run_script("""
        import os, sys, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        x = oarlock.ones([2]).to("npu")
        if os.fork() == 0:
            try:
                x + x
            except RuntimeError as error:
                print("forked" in str(error))
            sys.exit()
        print(os.wait()[1], (x + x).tolist())
        def work():
            while True:
                (x + x).tolist()
                npu.synchronize()
        threading.Thread(target=work, daemon=True).start()
        event = npu.Stream().record_event()
        y = x @ x
    """)
    assert output == "True\n0 [2.0, 2.0]\n"


@pytest.mark.usefixtures("simulator")
def test_a_device_fault_surfaces_at_the_next_wait(run_script):
    output = run_script("""
        import os
        from tests.npu.simulator import Simulator
        x = oarlock.ones([2]).to("npu")
        Simulator().fault_next_task(507035)
        y = x + x
        try:
            y.numpy()
        except npu.DeviceFaultError as error:
            print(error.code_name, flush=True)
        os._exit(0)  # An ordinary exit reports the fault again.
    """)
    assert output == "ACL_ERROR_RT_VECTOR_CORE_EXCEPTION\n"


@pytest.mark.usefixtures("simulator")
def test_exit_finalises_after_pythons_handlers_and_before_those_of_c(run_script):
    output = run_script("""
        import atexit, ctypes
        atexit.register(lambda: print((x + x).tolist(), (x + x).shape))
        x = oarlock.ones([2]).to("npu")
        x + x
        # Stands for a static destructor that takes CANN down.
        ends_cann = ctypes.CDLL(npu.driver_info().library).aclFinalize
        getattr(ctypes.CDLL(None), "__cxa_atexit")(ends_cann, None, None)
    """)
    assert output == "[2.0, 2.0] [2]\n"


@pytest.mark.usefixtures("simulator")
def test_devices_can_be_hidden_after_they_were_counted(run_script):
    output = run_script("""
        import os
        assert npu.device_count() > 1 and npu.get_device_name()
        os.environ["ASCEND_RT_VISIBLE_DEVICES"] = "1"
        npu.init()
        print(npu.device_count())
    """)
    assert output == "1\n"


@pytest.mark.usefixtures("simulator")
def test_an_operator_library_that_fails_to_load_is_reported(run_script, tmp_path):
    (tmp_path / "libascendcl.so").symlink_to(os.path.abspath(npu.driver_info().library))
    (tmp_path / "libopapi_math.so").write_text("damaged")
    output = run_script(
        """
        import warnings
        print(npu.driver_info())
        with warnings.catch_warnings(record=True) as caught:
            oarlock.ones([2]).to("npu").exp()
        print(caught[0].message)
        """,
        OARLOCK_NPU_SIMULATOR_LIBRARY=str(tmp_path / "libascendcl.so"),
        OARLOCK_NPU_SIMULATOR_HIDE="aclnnExp",
    )
    assert output.count("libopapi_math.so could not be loaded") == 2


@pytest.mark.usefixtures("simulator")
@pytest.mark.parametrize(("chip", "name"), [("910", "Ascend910A"), ("310P", "Ascend310P3")])
def test_the_simulator_acts_as_another_chip(run_script, chip, name):
    output = run_script("print(npu.get_device_name())", OARLOCK_NPU_SIMULATOR_CHIP=chip)
    assert output == f"{name} (simulated)\n"


@pytest.mark.usefixtures("simulator")
def test_the_simulator_refuses_an_unknown_chip(run_script):
    code = "print(npu.device_count(), npu.driver_info().problem)"
    output = run_script(code, OARLOCK_NPU_SIMULATOR_CHIP="A100")
    assert output.startswith("0 ")
    assert "must be 910B, 910, 310P or 950" in output
