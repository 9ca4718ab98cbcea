"""The update rules that have a fused op."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from oarlock import _ops
from oarlock._dtype import DType
from oarlock._ranges import non_negative
from oarlock._tensor import Tensor
from oarlock.nn._clip import GradientClip
from oarlock.optimizer import _paddle_state
from oarlock.optimizer._entries import Parameters, Settings, WeightDecay, number_kinds
from oarlock.optimizer._optimizer import Batch, Optimizer, computed_in, widened
from oarlock.optimizer._unfused import bias, deviation, update_each, update_moments
from oarlock.optimizer.lr import LRScheduler


class SGD(Optimizer):
    """Gradient descent. `weight_decay` adds that multiple of a parameter to its gradient."""

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        parameters: Parameters | None = None,
        weight_decay: WeightDecay = None,
        grad_clip: GradientClip | None = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        self._multi_precision = bool(multi_precision)
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _update(self, batch: Batch) -> None:
        _ops.sgd_(batch.parameters, batch.grads, batch.learning_rate, batch.weight_decay)


class Momentum(Optimizer):
    """Gradient descent along a velocity: `momentum * velocity + rescale_grad * gradient`."""

    _STATE_NAMES = ("velocity",)

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        momentum: float = 0.9,
        parameters: Parameters | None = None,
        use_nesterov: bool = False,
        weight_decay: WeightDecay = None,
        grad_clip: GradientClip | None = None,
        multi_precision: bool = False,
        rescale_grad: float = 1.0,
        use_multi_tensor: bool = False,
        name: str | None = None,
    ) -> None:
        self._settings = {
            "momentum": momentum,
            "use_nesterov": use_nesterov,
            "rescale_grad": rescale_grad,
        }
        self._multi_precision = bool(multi_precision)
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _update(self, batch: Batch) -> None:
        scale = batch.settings.get("rescale_grad", 1)
        _ops.momentum_(
            batch.parameters,
            batch.grads if scale == 1 else [grad * scale for grad in batch.grads],
            batch.states[0],
            batch.learning_rate,
            batch.settings["momentum"],
            batch.settings["use_nesterov"],
            batch.weight_decay,
        )


class Adam(Optimizer):
    """Steps scaled by running means of the gradient and of its square, corrected for bias.

    `amsgrad` scales by the greatest mean square so far. With `lazy_mode`, the rows of an
    `nn.Embedding(sparse=True)` whose gradient is zero keep their values and their state.
    """

    _STATE_NAMES: tuple[str, ...] = ("moment1", "moment2")
    _PADDLE_COUNTERS = ("beta1_pow_acc", "beta2_pow_acc")
    _amsgrad = False

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-8,
        parameters: Parameters | None = None,
        weight_decay: WeightDecay = None,
        grad_clip: GradientClip | None = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        use_multi_tensor: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        self._settings = {
            "beta1": beta1,
            "beta2": beta2,
            "epsilon": epsilon,
            "lazy_mode": lazy_mode,
        }
        self._multi_precision = bool(multi_precision)
        if amsgrad:
            self._amsgrad = True
            self._STATE_NAMES += ("moment2_max",)
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _update(self, batch: Batch) -> None:
        if not batch.settings.get("lazy_mode"):
            self._update_all_rows(batch)
            return
        earlier = [
            (tensor, _ops.assign(tensor), (grad == 0).all(axis=-1, keepdim=True))
            for entry, grad, *tensors in zip(
                batch.entries, batch.grads, batch.parameters, *batch.states, strict=True
            )
            if getattr(entry.parameter, "_sparse_rows", False)
            for tensor in tensors
        ]
        self._update_all_rows(batch)
        for tensor, before, unused in earlier:
            _ops.copy_(tensor, _ops.where(unused, before, tensor))

    def _update_all_rows(self, batch: Batch) -> None:
        if self._amsgrad:
            l2_decay = 0.0 if self._DECOUPLED_DECAY else batch.weight_decay
            update_each(batch, self._amsgrad_descent, l2_decay)
            return
        update = _ops.adamw_ if self._DECOUPLED_DECAY else _ops.adam_
        update(
            batch.parameters,
            batch.grads,
            batch.states[0],
            batch.states[1],
            batch.step,
            batch.learning_rate,
            batch.settings["beta1"],
            batch.settings["beta2"],
            batch.settings["epsilon"],
            batch.weight_decay,
        )

    def _amsgrad_descent(
        self, weights: Tensor, grad: Tensor, state: Sequence[Tensor], batch: Batch
    ) -> Tensor:
        moment1, moment2, greatest = state
        update_moments(state, grad, batch)
        _ops.copy_(greatest, _ops.maximum(greatest, moment2))
        direction = moment1 / bias(batch, "beta1") / deviation(greatest, batch)
        if self._DECOUPLED_DECAY:
            direction += batch.weight_decay * weights
        return batch.learning_rate * direction

    def _steps_in_paddle(self, accumulators: Mapping[str, object], settings: Settings) -> int:
        bases = {f"{beta}_pow_acc": settings[beta] for beta in ("beta1", "beta2")}
        return _paddle_state.steps_before(accumulators, bases)


class AdamW(Adam):
    """Adam, with `weight_decay` shrinking the parameters directly.

    `lr_ratio(parameter)` multiplies the learning rate, and only parameters for which
    `apply_decay_param_fun(parameter.name)` is true are decayed. Each is asked once, here.
    `use_lowprecision_moment` keeps the state of a half parameter in its own dtype.
    """

    _DECOUPLED_DECAY = True
    _use_lowprecision_moment = False

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-8,
        parameters: Parameters | None = None,
        weight_decay: float = 0.01,
        lr_ratio: Callable[[Tensor], float] | None = None,
        apply_decay_param_fun: Callable[[str], bool] | None = None,
        grad_clip: GradientClip | None = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
        *,
        use_lowprecision_moment: bool = False,
    ) -> None:
        if isinstance(lr_ratio, bool):
            raise TypeError("lr_ratio must be callable; pass use_lowprecision_moment by keyword")
        super().__init__(
            learning_rate,
            beta1,
            beta2,
            epsilon,
            parameters,
            weight_decay,
            grad_clip,
            lazy_mode,
            multi_precision,
            amsgrad=amsgrad,
            name=name,
        )
        self._use_lowprecision_moment = bool(use_lowprecision_moment)
        for entry in self._entries:
            if lr_ratio is not None:
                entry.rate_factor *= non_negative("lr_ratio's result", lr_ratio(entry.parameter))
            parameter_name = getattr(entry.parameter, "name", "")
            if apply_decay_param_fun is not None and not apply_decay_param_fun(parameter_name):
                entry.weight_decay = 0.0
        number_kinds(self._entries)

    def _state_dtype(self, parameter: Tensor) -> DType:
        return parameter.dtype if self._use_lowprecision_moment else computed_in(parameter)

    def _update(self, batch: Batch) -> None:
        if not self._use_lowprecision_moment:
            super()._update(batch)
            return
        stored = batch.states
        batch.states = [[widened(tensor) for tensor in kind] for kind in stored]
        super()._update(batch)
        for tensor, updated in zip(chain(*stored), chain(*batch.states), strict=True):
            _ops.copy_(tensor, updated)


class FusedRule(NamedTuple):
    """An update that is one op, which a converted step can call without Python."""

    op: str
    settings: tuple[str, ...]  # Those that the op takes, in its order.


_ADAM_SETTINGS = ("beta1", "beta2", "epsilon")
_FUSED_RULES: dict[type, FusedRule] = {
    SGD: FusedRule("sgd_", ()),
    Momentum: FusedRule("momentum_", ("momentum", "use_nesterov")),
    Adam: FusedRule("adam_", _ADAM_SETTINGS),
    AdamW: FusedRule("adamw_", _ADAM_SETTINGS),
}


def fused_rule_of(optimizer: Optimizer) -> FusedRule | None:
    """None for a subclass, which may do anything, and for the options that take further ops."""
    rule = _FUSED_RULES.get(type(optimizer))
    if rule is None or optimizer._groups_clip or getattr(optimizer, "_amsgrad", False):
        return None
    takes_more = any(
        entry.settings.get("lazy_mode") or entry.settings.get("rescale_grad", 1) != 1
        for entry in optimizer._entries
    )
    return None if takes_more else rule
