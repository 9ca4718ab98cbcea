import os

import oarlock as ol
from oarlock import distributed as dist


def total_of_ranks(offset):
    dist.init_parallel_env()
    dist.all_reduce(total := ol.to_tensor(dist.get_rank() + offset))
    if offset == 0 and dist.get_rank() == 1:
        raise KeyError("in a spawned rank")
    dist.barrier()
    return dist.get_rank(), total.item()


if __name__ == "__main__":
    import pytest  # The ranks import this file too.

    context = dist.spawn(total_of_ranks, (10,), nprocs=2, join=False)
    assert context.join()
    assert [each.get() for each in context.return_queues] == [(0, 21), (1, 21)]
    with pytest.raises(RuntimeError, match="rank 1 raised KeyError: 'in a spawned rank'"):
        dist.spawn(total_of_ranks, (0,), nprocs=2)
    assert not os.listdir(os.environ["TMPDIR"])
