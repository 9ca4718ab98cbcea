"""Loss scaling, which keeps small float16 gradients from becoming zero."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from oarlock import _ops
from oarlock._device import Place
from oarlock._dtype import DType
from oarlock._functions.limits import finfo
from oarlock._numpy import np
from oarlock._ranges import below_one, non_negative, positive, positive_int
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor
from oarlock.autograd import no_grad
from oarlock.optimizer import Optimizer
from oarlock.optimizer._optimizer import gradients_of

_FLOAT32 = finfo(DType.float32)


@dataclass
class _Unscaled:
    """An optimizer whose gradients have been unscaled since the last update."""

    has_overflowed: bool
    has_stepped: bool = False


class GradScaler:
    """Multiplies the loss by a scale, divides the gradients by it, and skips steps that overflow.

    With `use_dynamic_loss_scaling`, `update` multiplies the scale by `incr_ratio` after
    `incr_every_n_steps` good steps in a row, and by `decr_ratio` after `decr_every_n_nan_or_inf`
    skipped ones.
    """

    def __init__(
        self,
        enable: bool = True,
        init_loss_scaling: float = 65536.0,
        incr_ratio: float = 2.0,
        decr_ratio: float = 0.5,
        incr_every_n_steps: int = 2000,
        decr_every_n_nan_or_inf: int = 1,
        use_dynamic_loss_scaling: bool = True,
    ) -> None:
        self._enable = bool(enable)
        self._is_dynamic = self._enable and bool(use_dynamic_loss_scaling)
        # A tensor that is written in place, so that one converted program serves every scale.
        self._scale = _ops.full([], 1.0, "float32", "cpu")
        self._good_steps = self._bad_steps = 0
        self._unscaled: dict[Optimizer, _Unscaled] = {}
        self.set_init_loss_scaling(init_loss_scaling if enable else 1.0)
        self.set_incr_ratio(incr_ratio)
        self.set_decr_ratio(decr_ratio)
        self.set_incr_every_n_steps(incr_every_n_steps)
        self.set_decr_every_n_nan_or_inf(decr_every_n_nan_or_inf)

    def scale(self, var: Tensor) -> Tensor:
        """`var` times the scale. For a half tensor that is float32."""
        if not isinstance(var, Tensor):
            raise TypeError(f"GradScaler.scale takes a Tensor, got {type(var).__name__}")
        if not self._enable:
            return var
        dtype = DType.float64 if var.dtype is DType.float64 else DType.float32
        return var.to(dtype=dtype) * self._scale_on(var.place, dtype)

    def _scale_on(self, place: Place, dtype: DType) -> Tensor:
        """Filled in there, since a copy from the host would wait for the device."""
        return _ops.full([], self._scale, dtype, place)

    def unscale_(self, optimizer: Optimizer) -> None:
        """Divides the gradients by the scale, for code that needs them before `step`."""
        if not self._enable:
            return
        if optimizer in self._unscaled:
            raise RuntimeError("these gradients are unscaled already; call update() after step()")
        by_place: dict[Place, list[Tensor]] = {}
        for _, grad in gradients_of(optimizer._entries):
            by_place.setdefault(grad.place, []).append(grad)
        with no_grad():
            flags = [
                _ops.check_finite_and_unscale_(grads, self._scale_on(place, DType.float32))[1]
                for place, grads in by_place.items()
            ]
        self._unscaled[optimizer] = _Unscaled(has_overflowed=_any(flags))

    def step(self, optimizer: Optimizer) -> None:
        """Unscales the gradients, unless that is done, and steps if all are finite."""
        if self._may_step(optimizer):
            optimizer.step()

    def minimize(
        self, optimizer: Optimizer, *args: Any, **kwargs: Any
    ) -> tuple[list[object], list[tuple[Tensor, Tensor]]]:
        """`step` and `update`, through `optimizer.minimize`. A skipped step gives empty lists."""
        result = optimizer.minimize(*args, **kwargs) if self._may_step(optimizer) else ([], [])
        self.update()
        return result

    def _may_step(self, optimizer: Optimizer) -> bool:
        if not self._enable:
            return True
        if optimizer not in self._unscaled:
            self.unscale_(optimizer)
        state = self._unscaled[optimizer]
        if state.has_stepped:
            raise RuntimeError("this optimizer has stepped already; call update() after step()")
        state.has_stepped = True
        if not self._is_dynamic:  # Such a scaler needs no update.
            del self._unscaled[optimizer]
        return not state.has_overflowed

    def update(self) -> None:
        """Ends a step of all the optimizers, and adjusts the scale."""
        states = list(self._unscaled.values())
        self._unscaled.clear()
        if not self._is_dynamic or not states:
            return
        if any(state.has_overflowed for state in states):
            self._good_steps, self._bad_steps = 0, self._bad_steps + 1
            if self._bad_steps >= self._decr_every_n_nan_or_inf:
                self._rescale(self._decr_ratio)
        else:
            self._good_steps, self._bad_steps = self._good_steps + 1, 0
            if self._good_steps >= self._incr_every_n_steps:
                self._rescale(self._incr_ratio)

    def _rescale(self, ratio: float) -> None:
        """A scale of zero or infinity could never recover."""
        self._good_steps = self._bad_steps = 0
        if _FLOAT32.tiny <= (scale := self._scale.item() * ratio) <= _FLOAT32.max:
            _ops.fill_(self._scale, scale)

    def is_enable(self) -> bool:
        return self._enable

    def is_use_dynamic_loss_scaling(self) -> bool:
        return self._is_dynamic

    def get_init_loss_scaling(self) -> float:
        """The scale that was last set or loaded. `state_dict` has the present one."""
        return self._init_loss_scaling

    def set_init_loss_scaling(self, new_init_loss_scaling: float) -> None:
        """Sets the present scale too."""
        scale = positive("init_loss_scaling", new_init_loss_scaling)
        if not _FLOAT32.tiny <= scale <= _FLOAT32.max:
            raise ValueError(f"init_loss_scaling must fit in float32, got {scale}")
        self._init_loss_scaling = scale
        _ops.fill_(self._scale, scale)

    def get_incr_ratio(self) -> float:
        return self._incr_ratio

    def set_incr_ratio(self, new_incr_ratio: float) -> None:
        if (ratio := positive("incr_ratio", new_incr_ratio)) <= 1:
            raise ValueError(f"incr_ratio must be more than 1, got {ratio}")
        self._incr_ratio = ratio

    def get_decr_ratio(self) -> float:
        return self._decr_ratio

    def set_decr_ratio(self, new_decr_ratio: float) -> None:
        self._decr_ratio = below_one("decr_ratio", positive("decr_ratio", new_decr_ratio))

    def get_incr_every_n_steps(self) -> int:
        return self._incr_every_n_steps

    def set_incr_every_n_steps(self, new_incr_every_n_steps: int) -> None:
        self._incr_every_n_steps = positive_int("incr_every_n_steps", new_incr_every_n_steps)

    def get_decr_every_n_nan_or_inf(self) -> int:
        return self._decr_every_n_nan_or_inf

    def set_decr_every_n_nan_or_inf(self, new_decr_every_n_nan_or_inf: int) -> None:
        count = positive_int("decr_every_n_nan_or_inf", new_decr_every_n_nan_or_inf)
        self._decr_every_n_nan_or_inf = count

    def state_dict(self) -> dict[str, Any]:
        """The scale, the settings and the counts, under Paddle's keys. Empty if it is disabled."""
        if not self._enable:
            return {}
        return {
            "scale": np.array([self._scale.item()], "float32"),
            "incr_ratio": self._incr_ratio,
            "decr_ratio": self._decr_ratio,
            "incr_every_n_steps": self._incr_every_n_steps,
            "decr_every_n_nan_or_inf": self._decr_every_n_nan_or_inf,
            "incr_count": self._good_steps,
            "decr_count": self._bad_steps,
            "use_dynamic_loss_scaling": self._is_dynamic,
        }

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Restores what `state_dict` gave, here or in Paddle. If it raises, nothing has changed."""
        if not self._enable:
            return
        if missing := [key for key in self.state_dict() if key not in state_dict]:
            raise ValueError(f"this is not an enabled GradScaler's state: it lacks {missing}")
        loaded = GradScaler(
            init_loss_scaling=to_tensor(state_dict["scale"], "float32", "cpu").item(),
            incr_ratio=state_dict["incr_ratio"],
            decr_ratio=state_dict["decr_ratio"],
            incr_every_n_steps=state_dict["incr_every_n_steps"],
            decr_every_n_nan_or_inf=state_dict["decr_every_n_nan_or_inf"],
            use_dynamic_loss_scaling=state_dict["use_dynamic_loss_scaling"],
        )
        loaded._good_steps = int(non_negative("incr_count", state_dict["incr_count"]))
        loaded._bad_steps = int(non_negative("decr_count", state_dict["decr_count"]))
        vars(self).update(vars(loaded))


def _any(flags: list[Tensor]) -> bool:
    """With one read by the host, however many devices there are."""
    return bool(flags and functools.reduce(lambda a, b: a | b.to(a.place), flags))
