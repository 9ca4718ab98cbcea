"""Checks that every rank makes of the collectives."""

import numpy as np
import pytest

import oarlock as ol
from oarlock import distributed as dist
from oarlock import io, jit, npu
from tests.npu.simulator import Simulator

RANK, RANKS = dist.get_rank(), dist.get_world_size()
DTYPES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64".split()
REDUCTIONS = {"SUM": np.sum, "MAX": np.max, "MIN": np.min, "PROD": np.prod, "AVG": np.mean}


def values_of(rank, dtype="float32"):
    values = (np.arange(6).reshape(2, 3) + rank) % 4
    return values > 1 if dtype == "bool" else values


def own(dtype="float32"):
    return ol.to_tensor(values_of(RANK, dtype), dtype)


def assert_holds(tensor, expected):
    assert tensor.tolist() == ol.to_tensor(expected).astype(tensor.dtype).tolist()


def check_every_dtype_and_reduction():
    for dtype in DTYPES:
        everyones = np.stack([values_of(rank, dtype) for rank in range(RANKS)])
        for name, reference in REDUCTIONS.items():
            op = dist.ReduceOp[name]
            if name == "AVG" and "float" not in dtype:
                with pytest.raises(TypeError, match="floating-point"):
                    dist.all_reduce(own(dtype), op)
                continue
            dist.all_reduce(total := own(dtype), op)
            assert_holds(total, reference(everyones, 0))
            shares = [own(dtype).roll(place) for place in range(RANKS)]
            dist.reduce_scatter(total, shares, op)
            assert_holds(total, np.roll(reference(everyones, 0), RANK))
        dist.broadcast(copy := own(dtype), RANKS - 1)
        assert_holds(copy, everyones[-1])
        dist.all_gather(gathered := [], own(dtype))
        assert_holds(ol.stack(gathered), everyones)


def check_views_scalars_and_empty_tensors():
    table = own()
    dist.all_reduce(table[:, 1])
    expected = values_of(RANK)
    expected[:, 1] = sum(values_of(rank)[:, 1] for rank in range(RANKS))
    assert_holds(table, expected)
    slots = [ol.zeros([]) for _ in range(RANKS)]
    dist.all_gather(list(slots), ol.full([], RANK))
    assert [slot.item() for slot in slots] == list(range(RANKS))
    dist.all_reduce(ol.zeros([0, 2]))
    loss = ol.to_tensor(1.0, stop_gradient=False) * 2
    task = dist.all_reduce(loss, sync_op=False)
    assert task.wait() and loss.item() == 2 * RANKS and task.is_completed()


def check_that_halves_do_not_overflow_on_the_way():
    dist.all_reduce(large := ol.full([2], 60000, "float16"), dist.ReduceOp.AVG)
    assert large.tolist() == [60000] * 2


def check_groups():
    ends = dist.new_group([RANKS - 1, 0])
    lone = dist.new_group([1])
    is_end = RANK in (0, RANKS - 1)
    assert dist.get_rank(ends) == (min(RANK, 1) if is_end else -1)
    assert dist.get_world_size(ends) == (2 if is_end else -1)
    dist.all_reduce(total := ol.full([1], RANK + 1), group=ends)
    assert total.item() == (RANKS + 1 if is_end else RANK + 1)
    dist.broadcast(copy := ol.full([1], RANK), RANKS - 1, ends)
    assert copy.item() == (RANKS - 1 if is_end else RANK)
    dist.all_reduce(copy := ol.full([1], RANK), group=lone)
    assert copy.item() == RANK
    dist.barrier(ends)
    with pytest.raises(ValueError, match="src must be one of"):
        dist.broadcast(copy, 0, lone)


def check_that_ranks_which_disagree_are_all_told():
    with pytest.raises(ValueError, match=r"rank 0 calls .*float32\[2\].* rank 1 .*float32\[3\]"):
        dist.all_reduce(ol.zeros([3 if RANK == 1 else 2]))
    with pytest.raises(ValueError, match=r"rank 0 calls barrier, but rank 1 calls broadcast"):
        dist.broadcast(ol.zeros([1]), 0) if RANK else dist.barrier()
    with pytest.raises(ValueError, match="new_group"):
        dist.new_group([RANK])


def check_that_converted_code_keeps_them_in_order():
    def mix(x):
        unread = ol.ones([2])
        dist.all_reduce(unread)
        dist.broadcast(x, 1)
        x = x + dist.get_rank()
        dist.all_reduce(x, dist.ReduceOp.MAX, sync_op=False).wait()
        dist.barrier()
        dist.all_gather(gathered := [], x * dist.get_rank())
        dist.reduce_scatter(x, gathered)
        return x / dist.get_world_size()

    converted = jit.to_static(mix)
    for _ in range(2):  # A rank that dropped or moved one would disagree with the eager rank.
        result = (converted if RANK else mix)(own())
        assert_holds(result, (values_of(1) + RANKS - 1) * RANK)
    assert converted.trace_count == (RANK > 0)


def check_the_sampler():
    batches = io.DistributedBatchSampler(range(4 * RANKS), 2, shuffle=True)
    loader = io.DataLoader(range(4 * RANKS), batch_sampler=batches, num_workers=1)
    dist.all_gather(gathered := [], ol.stack(list(loader)))
    assert sorted(ol.stack(gathered).flatten().tolist()) == list(range(4 * RANKS))


def check_that_npus_queue_them():
    if ol.get_device() == "cpu":
        return
    simulator, side = Simulator(), npu.Stream()
    waits, calls = simulator.count("host_waits"), simulator.calls("HcclAllReduce")
    dist.all_reduce(first := ol.full([3], 1.0))
    dist.all_gather(gathered := [], ol.full([300], RANK))  # Its input is freed at once,
    ol.full([300], -1.0)  # and the memory is used again.
    with npu.stream(side):
        task = dist.all_reduce(second := ol.full([3], 2.0), sync_op=False)
    assert (simulator.count("host_waits"), simulator.calls("HcclAllReduce")) == (waits, calls + 2)
    task.wait()
    assert (first + second).tolist() == [3 * RANKS] * 3
    assert [each[-1].item() for each in gathered] == list(range(RANKS))
