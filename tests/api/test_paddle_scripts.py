"""What a Paddle script has around its model: boilerplate, deep imports, and names that we lack."""

import importlib
import pickle
import pkgutil
import re
import subprocess
import sys

import numpy as np
import pytest

import oarlock as ol
from oarlock import _deep_paths, _left_out, jit, nn
from oarlock._tensor import left_out


def test_a_script_finds_its_device():
    def survey(x):
        place = x.place
        ol.device.synchronize()
        return (
            [place.is_cpu_place(), place.is_custom_place(), place.is_gpu_place()],
            [ol.device.is_compiled_with_custom_device(name) for name in ("npu", "mlu")],
            [ol.is_compiled_with_cuda(), ol.in_dynamic_mode()],
            ol.device.get_available_device()[0],
        )

    rest = ([True, False], [False, True], "npu:0")
    for function in (survey, jit.to_static(survey)):
        assert function(ol.ones([1])) == ([True, False, False], *rest)
        assert function(ol.ones([1]).to("npu")) == ([False, True, False], *rest)


def test_disable_static_sets_the_device_that_it_is_given():
    with ol.device_guard("cpu"):
        ol.disable_static(ol.Place("npu:0"))
        ol.disable_static()
        ol.device.synchronize()
        assert ol.get_device() == "npu:0"


def test_data_reads_and_writes_without_recording():
    weight = ol.to_tensor([1.0, 2.0], stop_gradient=False)
    (weight * weight.data).sum().backward()
    assert weight.grad.tolist() == [1, 2]
    weight.data -= 0.5 * weight.grad
    weight.data.scale_(2.0)
    jit.to_static(lambda x: x.data.scale_(2.0))(weight)
    assert weight.tolist() == [2, 4]
    assert weight.is_leaf and not weight.stop_gradient


@pytest.mark.parametrize("value", [[0.0, 0.0], ol.zeros([2], "float64"), ol.zeros([3])])
def test_data_refuses_what_does_not_fit(value):
    x = ol.ones([2])
    with pytest.raises((TypeError, ValueError), match="expected"):
        x.data = value
    assert x.tolist() == [1, 1]


def test_a_converted_method_s_mode_is_its_layer_s():
    layer = jit.to_static(nn.Dropout())
    layer.forward.train()
    with pytest.raises(RuntimeError, match=r"layer's eval\(\)"):
        layer.forward.eval()
    layer.eval()
    layer.forward.eval()
    with pytest.raises(RuntimeError, match=r"layer's train\(\)"):
        layer.forward.train()


def test_to_static_takes_a_build_strategy():
    strategy = ol.static.BuildStrategy()
    strategy.build_cinn_pass = True
    double = jit.to_static(build_strategy=strategy, backend=None)(lambda x: 2 * x)
    double.eval()
    assert double(ol.ones([1])).item() == 2
    with pytest.raises(AttributeError, match="debug_graphviz_path"):
        strategy.debug_graphviz_path = "graph"
    with pytest.raises(TypeError, match="BuildStrategy"):
        jit.to_static(build_strategy=True)
    with pytest.raises(ValueError, match="backend"):
        jit.to_static(backend="inductor")


def three_outputs(x):
    return x.exp(), {"b": x + 2, "a": x + 1}


def test_output_spec_picks_outputs_and_drops_the_work_of_the_rest(tmp_path):
    path, x = tmp_path / "model", ol.zeros([1])
    jit.save(three_outputs, path, [x], output_spec=[2, 0])
    assert [each.item() for each in jit.load(path)(x)] == [2, 1]
    assert "exp" in jit.load(path).program()
    jit.save(three_outputs, path, [x], output_spec=[2])
    assert jit.load(path)(x).item() == 2
    assert "exp" not in jit.load(path).program()


@pytest.mark.parametrize("spec", [[], [3], [ol.zeros([1])], 0])
def test_a_bad_output_spec_writes_nothing(spec, tmp_path):
    with pytest.raises((TypeError, ValueError), match="output_spec"):
        jit.save(three_outputs, tmp_path / "model", [ol.zeros([1])], output_spec=spec)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", _left_out.ADVICE)
def test_a_name_that_is_left_out_says_what_to_use(path):
    home, _, name = path.rpartition(".")
    module, message = pkgutil.resolve_name(home), re.escape(_left_out.ADVICE[path])
    with pytest.raises(AttributeError, match=message):
        getattr(module, name)
    with pytest.raises(ImportError, match=message):
        exec(f"from {home} import {name}")


@pytest.mark.parametrize("name", left_out.ADVICE)
def test_a_member_that_is_left_out_says_what_to_use(name):
    for owner in (ol.Tensor, ol.ones([1])):
        with pytest.raises(AttributeError, match=re.escape(left_out.ADVICE[name])):
            getattr(owner, name)
    setattr(owner, name, 1)
    assert getattr(owner, name) == 1


@pytest.mark.parametrize("area", _left_out.GENERAL_ADVICE)
def test_any_other_name_gets_its_module_s_advice(area):
    module, message = getattr(ol, area), re.escape(_left_out.GENERAL_ADVICE[area])
    with pytest.raises(AttributeError, match=f"no attribute 'absent'.*{message}"):
        _ = module.absent
    for statement in (f"from oarlock.{area} import absent", f"import oarlock.{area}.absent.inner"):
        with pytest.raises(ImportError, match=message):
            exec(statement)


@pytest.mark.parametrize("name", ["offset", "inplace_version", "grad_fn"])
def test_a_program_s_own_attribute_hides_a_member_that_only_informs(name):
    x = ol.ones([1])
    usual, shift = getattr(x, name), jit.to_static(lambda x: x + getattr(x, name))
    for own in (10, 20):
        setattr(x, name, own)
        assert getattr(x, name) == getattr(pickle.loads(pickle.dumps(x)), name) == own
        assert shift(x).item() == own + 1
    delattr(x, name)
    assert getattr(x, name) == usual


def test_assigning_a_device_says_how_to_move():
    with pytest.raises(AttributeError, match=r"x\.to\(device\)"):
        ol.ones([1]).device = "npu"


def test_other_unknown_names_fail_as_usual():
    assert not hasattr(nn, "Linaer")
    with pytest.raises(ImportError, match="cannot import name 'Linaer'"):
        exec("from oarlock.nn import Linaer")


@pytest.mark.parametrize("path", _deep_paths.MODULES)
def test_a_deep_path_is_a_module_and_an_attribute(path):
    home, _, name = path.rpartition(".")
    assert getattr(importlib.import_module(home), name) is importlib.import_module(path)


def test_deep_paths_load_at_first_use():
    script = """if True:
        import sys, oarlock
        assert not {"oarlock._deep_paths", "oarlock._left_out"} & set(sys.modules)
        from oarlock.base.param_attr import ParamAttr
        from oarlock.nn.layer.norm import LayerNorm
        from oarlock.static.input import InputSpec
        assert ParamAttr is oarlock.ParamAttr and InputSpec is oarlock.jit.InputSpec
        assert LayerNorm is oarlock.nn.LayerNorm
        assert oarlock.jit.api.to_static is oarlock.jit.to_static
        assert oarlock.tensor.math.add is oarlock.add
        from oarlock.io.dataloader.sampler import Sampler
        assert Sampler is oarlock.io.Sampler
        assert oarlock.optimizer.optimizer.Optimizer is oarlock.optimizer.Optimizer
        assert oarlock.metric.metrics.Accuracy is oarlock.metric.Accuracy
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_collate_fn_can_build_on_the_default():
    from oarlock.io.dataloader.collate import default_collate_fn

    sizes, words = default_collate_fn(batch=[(1, "a"), (2, "b")])
    assert (sizes.tolist(), words) == ([1, 2], ["a", "b"])


def test_fill_constant_converts():
    def fill(x):
        out = ol.zeros([2], "int64")
        ol.tensor.fill_constant(2, "int64", 7, out=out)
        return out, ol.tensor.fill_constant([x.shape[0]], "float64", x.sum())

    for function in (jit.to_static(fill, [jit.InputSpec([None])]), fill):
        sevens, sums = function(ol.ones([3]))
        assert (sevens.tolist(), sums.tolist(), sums.dtype) == ([7, 7], [3, 3, 3], ol.float64)


def test_assign_updates_a_parameter_which_goes_on_training():
    target, source = (nn.Parameter(ol.full([2], value)) for value in (0.0, 4.0))

    def follow():
        return ol.assign((target + source) / 2, target)

    assert follow() is target
    with ol.no_grad():
        jit.to_static(follow)()
    target.square().sum().backward()
    assert (target.tolist(), target.grad.tolist(), source.grad) == ([3, 3], [6, 6], None)


@pytest.mark.parametrize("word", ["int", "long", "half", "float", "double"])
def test_a_dtype_s_c_name_means_what_it_does_in_numpy(word):
    assert ol.ones([1]).astype(word).numpy().dtype == np.dtype(word)


def test_layers_take_pytorch_s_keywords():
    assert nn.GroupNorm(1, 2, eps=0.5).epsilon == nn.PairwiseDistance(eps=0.5).epsilon == 0.5
    assert nn.CosineSimilarity(dim=2).axis == nn.GLU(dim=2).axis == 2
    assert nn.Hardshrink(lambd=2).threshold == nn.Softshrink(lambd=2).threshold == 2
    assert len(nn.LayerList(modules=[nn.ReLU()])) == 1
    assert list(nn.LayerDict(modules={"a": nn.ReLU()})) == ["a"]
    fold = nn.Fold(output_size=2, kernel_size=1, stride=2, padding=0, dilation=1)
    assert fold(ol.ones([1, 1, 1])).tolist() == [[[[1, 0], [0, 0]]]]
    assert nn.functional.dropout(input=ol.ones([1]), p=1.0).item() == 0
    with pytest.raises(TypeError, match=r"GLU.*two names"):
        nn.GLU(axis=0, dim=1)


def test_copy_takes_blocking():
    def overwrite(x):
        return x.copy_(x + 1, False).copy_(x * 2, blocking=True)

    for function in (overwrite, jit.to_static(overwrite)):
        x = ol.ones([1])
        assert function(x).item() == x.item() == 4
