"""Views, and operators that copy elements into a new arrangement."""

import numpy as np

from tests.ops.case import SHAPES, STORED, case, data, integers


def moved(op, reference, *args, **kwargs):
    """The operator only moves elements, so it takes every dtype."""
    return case(op, reference, *args, dtypes=STORED, **kwargs)


def reshaped_to(*shape):
    return lambda x, *_: x.reshape(shape)


def subscript(key):
    return lambda x, *_: x[key]


def split(x, sections, axis=0):
    sizes = [x.shape[axis] - sum(sections) - 1 if size == -1 else size for size in sections]
    return np.split(x, np.cumsum(sizes)[:-1], axis)


def pad(x, paddings, mode="constant", value=0):
    pairs = np.reshape(paddings, (-1, 2))
    if mode == "constant":
        return np.pad(x, pairs, constant_values=value) if x.ndim else x
    return np.pad(x, pairs, {"replicate": "edge", "circular": "wrap"}.get(mode, mode))


CUBE = data(2, 3, 4)

CASES = [
    moved("reshape", np.reshape, CUBE, [4, -1]),
    *(case("reshape", np.reshape, CUBE, shape) for shape in ([24], [2, 3, 2, 2], [1, 6, 1, 4])),
    case("reshape", reshaped_to(2, 3, 2, 2), CUBE, [0, 0, -1, 2]),
    case("reshape", np.reshape, data(), [1, 1]),
    case("reshape", np.reshape, data(1), []),
    case("reshape", np.reshape, data(0, 3), [3, 0]),
    case("reshape", np.reshape, data(0, 3), [-1, 3, 1]),
    case("reshape", reshaped_to(0, 6), data(0, 2, 3), [0, -1]),
    *(moved("flatten", np.ravel, data(*shape)) for shape in SHAPES),
    case("flatten", reshaped_to(2, 12), CUBE, 1),
    case("flatten", reshaped_to(6, 4), CUBE, 0, -2),
    *(case("squeeze", np.squeeze, data(*shape)) for shape in [(), (1, 0), (1, 3, 1)]),
    moved("squeeze", np.squeeze, data(1, 3, 1), -1),
    case("squeeze", reshaped_to(3, 1), data(1, 3, 1), [0, 1]),
    *(moved("unsqueeze", np.expand_dims, data(*shape), -1) for shape in SHAPES),
    case("unsqueeze", reshaped_to(1, 2, 1, 3), data(2, 3), [1, 0]),
    moved("transpose", np.transpose, CUBE, [2, 0, 1]),
    case("transpose", np.transpose, data(0, 3), [-1, 0]),
    case("transpose", np.transpose, data(), []),
    moved("expand", np.broadcast_to, data(3, 1), [2, 3, 4]),
    case("expand", lambda x, _: np.broadcast_to(x, (3, 2)), data(3, 1), [-1, 2]),
    *(case("expand", np.broadcast_to, data(), list(shape)) for shape in SHAPES),
    moved("diagonal", np.diagonal, data(3, 4)),
    *(case("diagonal", np.diagonal, CUBE, offset, -1, 1) for offset in (-9, -2, 1, 3)),
    case("diagonal", np.diagonal, data(0, 3)),
    moved("subscript", subscript(np.s_[1, ::2, None]), CUBE, "#,::#,None", [1, 2]),
    case("subscript", subscript(np.s_[..., -3:9]), CUBE, "...,#:#", [-3, 9]),
    case("subscript", subscript(np.s_[-1, 2:1]), CUBE, "#,#:#", [-1, 2, 1]),
    case("subscript", subscript(np.s_[1, 2, 3]), CUBE, "#,#,#", [1, 2, 3]),
    case("subscript", subscript(np.s_[:, 1]), data(0, 3), ":,#", [1]),
    case("subscript", subscript(None), data(), "None"),
    moved("split", split, CUBE, [1, -1, 0], -1),
    case("split", split, data(0, 3), [2, 1], 1),
    moved("chunk", np.split, CUBE, 2, 2),
    case("chunk", np.split, data(0, 3), 2),
    moved("unbind", lambda x, axis: np.unstack(x, axis=axis), CUBE, -2),
    *(case("unbind", np.unstack, data(*shape)) for shape in [(3,), (0, 3), (2, 0)]),
    moved("concat", np.concatenate, [data(2, 3), data(0, 3), data(1, 3)]),
    case("concat", np.concatenate, [CUBE, data(2, 1, 4)], -2),
    case("concat", np.concatenate, [data(0)]),
    *(moved("stack", np.stack, [data(*shape), data(*shape, seed=1)], -1) for shape in SHAPES),
    case("stack", np.stack, [data(2, 3), data(2, 3, seed=1), data(2, 3, seed=2)], 1),
    moved("tile", np.tile, data(2, 3), [2, 1, 2]),
    *(case("tile", np.tile, data(*shape), [2]) for shape in SHAPES),
    *(case("tile", np.tile, CUBE, times) for times in ([], [0, 1], [1, 2, 1], [2, 1, 1])),
    *(
        case("repeat_indices", lambda counts: np.repeat(np.arange(len(counts)), counts), counts)
        for counts in (integers(0, 3, 6), integers(0, 3, 0))
    ),
    moved("flip", np.flip, CUBE, [0, -1]),
    *(case("flip", np.flip, data(*shape), list(range(len(shape)))) for shape in SHAPES),
    case("flip", np.flip, CUBE, 1),
    moved("roll", np.roll, CUBE, [1, -6, 1], [1, 2, 1]),
    *(case("roll", np.roll, data(*shape), 5) for shape in SHAPES),
    case("roll", np.roll, data(0, 3), 1, 0),
    *(
        moved("pad", pad, CUBE, [0, 0, 1, 2, 3, 0], mode)
        for mode in ("constant", "reflect", "replicate", "circular")
    ),
    *(case("pad", pad, data(*shape), [1, 0] * len(shape), "constant", 2.5) for shape in SHAPES),
    case("pad", pad, data(0, 3), [0, 0, 1, 1], "reflect"),
    *(
        moved(op, getattr(np, op), data(*shape), diagonal)
        for op in ("tril", "triu")
        for shape, diagonal in [((2, 3, 4), 0), ((4, 3), -1), ((3, 4), 2), ((2, 2), 9), ((0, 3), 0)]
    ),
    case("tril", np.tril, np.array([[1, np.nan], [np.inf, 2]]), order=0),
]
