"""A process by itself. tests/distributed has several."""

from tests.ops.case import ALL, SHAPES, case, data


def same(x, *_):
    return x


CASES = [
    *(case("sum_over_ranks", same, data(*shape)) for shape in SHAPES),
    *(
        case(op, same, data(*shape), dtypes=ALL, order=0)
        for op in ("all_reduce_", "broadcast_", "barrier")
        for shape in SHAPES
    ),
    case("all_reduce_", same, data(3), "avg", order=0),
    *(case("all_gather", lambda x: x[None], data(*shape), dtypes=ALL, order=0) for shape in SHAPES),
    *(
        case("reduce_scatter", lambda x, _: x[0], data(1, *shape), "max", dtypes=ALL, order=0)
        for shape in SHAPES
    ),
]
