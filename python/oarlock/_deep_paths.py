"""Inner modules of Paddle that scripts import from, and where their contents are found."""

import importlib
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from oarlock import _ops
from oarlock._device import PlaceLike
from oarlock._dtype import DTypeLike
from oarlock._functions.constructors import as_tensor
from oarlock._functions.manipulation import assign
from oarlock._tensor import Tensor

__pure__ = ["fill_constant"]

# For each module, entries of the form "home:name name". A `*` is all that can be called there.
_FUNCTIONS = [":*"]
_WITH_FILL_CONSTANT = [*_FUNCTIONS, "._deep_paths:fill_constant"]
_DATA = [".io:*"]
_LAYERS = [".nn:*"]
_LAYER_TOPICS = "activation common container conv layers loss norm pooling rnn transformer"

MODULES = {
    "oarlock.amp.grad_scaler": [".amp:GradScaler"],
    "oarlock.autograd.py_layer": [".autograd:PyLayer PyLayerContext"],
    "oarlock.base": [":CPUPlace ParamAttr Tensor is_compiled_with_cuda"],
    "oarlock.base.core": [":CPUPlace Place is_compiled_with_cuda"],
    "oarlock.base.dygraph": [":grad no_grad"],
    "oarlock.base.framework": [":in_dynamic_mode is_compiled_with_cuda", ".nn:Parameter"],
    "oarlock.base.param_attr": [":ParamAttr"],
    "oarlock.framework": [
        ":CPUPlace ParamAttr in_dynamic_mode load no_grad save seed",
        ":get_default_dtype set_default_dtype",
    ],
    "oarlock.framework.io": [":load save"],
    "oarlock.io.dataloader": _DATA,
    "oarlock.io.dataloader.collate": ["._deep_paths:default_collate_fn"],
    **{
        f"oarlock.io.dataloader.{topic}": _DATA
        for topic in "batch_sampler dataset sampler worker".split()
    },
    "oarlock.io.reader": [".io:DataLoader"],
    "oarlock.jit.api": [".jit:load not_to_static save to_static StaticFunction TranslatedLayer"],
    "oarlock.jit.dy2static": [],
    "oarlock.jit.dy2static.program_translator": [".jit:ProgramTranslator StaticFunction"],
    "oarlock.jit.translated_layer": [".jit:TranslatedLayer"],
    "oarlock.metric.metrics": [".metric:Accuracy Auc Metric Precision Recall accuracy"],
    "oarlock.nn.clip": [".nn:ClipGradByGlobalNorm ClipGradByNorm ClipGradByValue"],
    **{
        f"oarlock.nn.functional.{topic}": [".nn.functional:*"]
        for topic in "activation common conv input loss norm pooling vision".split()
    },
    "oarlock.nn.layer": _LAYERS,
    **{f"oarlock.nn.layer.{topic}": _LAYERS for topic in _LAYER_TOPICS.split()},
    **{
        f"oarlock.optimizer.{name.lower()}": [f".optimizer:{name}"]
        for name in "Adam AdamW Momentum Optimizer SGD".split()
    },
    "oarlock.profiler.profiler": [".profiler:*"],
    "oarlock.profiler.utils": [".profiler:RecordEvent"],
    "oarlock.static.input": [".static:InputSpec"],
    "oarlock.tensor": _WITH_FILL_CONSTANT,
    "oarlock.tensor.creation": _WITH_FILL_CONSTANT,
    **{
        f"oarlock.tensor.{topic}": _FUNCTIONS
        for topic in "linalg logic manipulation math random search stat".split()
    },
}


class TensorModule(ModuleType):
    """`oarlock.tensor`, which is also PyTorch's function of that name."""

    def __call__(self, *args: Any, **kwargs: Any) -> Tensor:
        return as_tensor(*args, **kwargs)


def contents(module: str) -> dict[str, object]:
    found: dict[str, object] = {}
    for entry in MODULES[module]:
        suffix, _, names = entry.partition(":")
        home = vars(importlib.import_module(f"oarlock{suffix}"))
        for name in names.split():
            found.update(_callables(home) if name == "*" else {name: home[name]})
    return found


def _callables(home: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in home.items() if callable(value) and name[0] != "_"}


def default_collate_fn(batch: Sequence[Any]) -> Any:
    """What a `DataLoader` without a `collate_fn` makes of its samples."""
    from oarlock.io._batches import collate  # Importing it above would load NumPy.

    return collate(batch)


def fill_constant(
    shape: int | Sequence[int],
    dtype: DTypeLike,
    value: float | Tensor,
    force_cpu: bool = False,
    out: Tensor | None = None,
    place: PlaceLike | None = None,
    name: str | None = None,
) -> Tensor:
    """`full`, with the dtype before the value. The result is also written to `out`, if given."""
    sizes = [shape] if isinstance(shape, int) else shape
    filled = _ops.full(sizes, value, dtype, "cpu" if force_cpu else place)
    return filled if out is None else assign(filled, out)
