"""With no launcher, a script is the only rank."""

import copy
import sys

import pytest

import oarlock as ol
from oarlock import _ops, jit, nn
from oarlock import distributed as dist


@pytest.fixture(autouse=True)
def without_mpi(monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py", None)


def test_a_script_that_asks_is_told_that_it_can_go_parallel():
    assert ol.is_compiled_with_distribute() is ol.device.is_compiled_with_distribute() is True


def test_collectives_give_its_own_values():
    world = dist.init_parallel_env()
    assert dist.is_initialized() and world.ranks == dist.new_group([0]).ranks == [0]
    assert (dist.get_rank(), dist.get_world_size(), dist.ParallelEnv().device_id) == (0, 1, 0)
    x, result = ol.to_tensor([1.0, 2.0]), ol.zeros([2])
    dist.all_reduce(x, dist.ReduceOp.AVG)
    dist.broadcast(x, 0)
    dist.barrier()
    dist.all_gather(gathered := [], x)
    dist.reduce_scatter(result, gathered)
    assert result.tolist() == [1, 2]


def test_data_parallel_is_the_layer_that_it_wraps(tmp_path):
    layer, x = nn.Sequential(nn.Linear(2, 3), nn.SyncBatchNorm(3)), ol.randn([4, 2])
    model = ol.DataParallel(copy.deepcopy(layer))
    with model.no_sync():
        for each in (layer, model):
            (each(x) ** 3).sum().backward()
    assert model.parameters()[0].grad.tolist() == layer.parameters()[0].grad.tolist()
    layer.to(dtype="float32").set_state_dict(model.state_dict())
    assert model.set_state_dict(layer.state_dict()) == ([], [])
    jit.save(model, tmp_path / "model", [jit.InputSpec([None, 2])])
    assert ol.allclose(jit.load(tmp_path / "model")(x), layer.eval()(x), atol=1e-6)


def test_converting_batch_norms_keeps_their_tensors_and_modes():
    inner = nn.Sequential(nn.BatchNorm2D(2, 0.5), nn.LayerDict({"norm": nn.BatchNorm1D(2)}))
    model = nn.LayerList([inner, nn.BatchNorm(2, "relu")]).eval()
    before = model.state_dict()
    assert nn.SyncBatchNorm.convert_sync_batchnorm(model) is model
    assert (type(model[0][0]), type(model[1])) == (nn.SyncBatchNorm, nn.BatchNorm)
    assert type(inner[1]["norm"]) is nn.SyncBatchNorm and list(inner[1].keys()) == ["norm"]
    assert (model[0][0].momentum, model[0][0].training) == (0.5, False)
    assert all(before[key] is tensor for key, tensor in model.state_dict().items())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: dist.new_group([0, 1]), ValueError, "ranks from 0 to 0"),
        (lambda: dist.new_group(backend="nccl"), ValueError, "no backend 'nccl'"),
        (lambda: dist.init_parallel_env(timeout=0), ValueError, "positive number of seconds"),
        (lambda: dist.all_reduce([1.0]), TypeError, "takes a Tensor"),
        (lambda: dist.all_reduce(ol.ones([1]), 9), ValueError, "ReduceOp"),
        (lambda: dist.get_rank(0), TypeError, "must be a Group"),
        (lambda: dist.reduce_scatter(ol.ones([1]), []), ValueError, "0 tensors for 1 ranks"),
        (lambda: dist.all_gather([ol.ones([2])], ol.ones([1])), ValueError, "shape and dtype"),
        (lambda: dist.spawn(print, gpus="0"), ValueError, "gpus is not supported"),
        (lambda: ol.DataParallel(print), TypeError, "takes a Layer"),
        (lambda: _ops.all_reduce_(ol.ones([1]), "sum", 0), RuntimeError, "init_parallel_env"),
        (lambda: dist.fleet, AttributeError, "Use DataParallel"),
    ],
)
def test_bad_calls(call, error, message):
    with pytest.raises(error, match=message):
        call()
