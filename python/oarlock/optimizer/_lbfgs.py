"""Limited-memory BFGS."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, NoReturn

from oarlock import _ops
from oarlock._ranges import non_negative, one_of, positive_int
from oarlock._tensor import Tensor
from oarlock.autograd import enable_grad, no_grad
from oarlock.nn._clip import GradientClip
from oarlock.nn._state import checked_value
from oarlock.optimizer._entries import Parameters, WeightDecay
from oarlock.optimizer._line_search import Trial, strong_wolfe
from oarlock.optimizer._optimizer import Batch, Optimizer, gradients_of, widened
from oarlock.optimizer.lr import LRScheduler
from oarlock.regularizer import L2Decay

Closure = Callable[[], Tensor]

_LEAST_CURVATURE = 1e-10


class _Secant(NamedTuple):
    """A move, what it did to the gradient, and the dot product of the two."""

    move: Tensor
    change: Tensor
    curvature: float


class _Move(NamedTuple):
    direction: Tensor
    size: float
    grad: Tensor  # Where it began.


class LBFGS(Optimizer):
    """A quasi-Newton method on all parameters as one vector, from `history_size` earlier moves.

    A step ends after `max_iter` moves or `max_eval` evaluations, when no gradient exceeds
    `tolerance_grad`, or when the move or the loss's change is within `tolerance_change`.
    `line_search_fn` is None, for moves of `learning_rate`, or "strong_wolfe".
    """

    def __init__(
        self,
        learning_rate: float | LRScheduler = 1.0,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
        parameters: Parameters | None = None,
        weight_decay: WeightDecay = None,
        grad_clip: GradientClip | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)
        self.max_iter = positive_int("max_iter", max_iter)
        self.max_eval = (
            max_iter * 5 // 4 if max_eval is None else positive_int("max_eval", max_eval)
        )
        self.tolerance_grad = non_negative("tolerance_grad", tolerance_grad)
        self.tolerance_change = non_negative("tolerance_change", tolerance_change)
        self.history_size = positive_int("history_size", history_size)
        self.line_search_fn = line_search_fn
        if line_search_fn is not None:
            one_of("line_search_fn", line_search_fn, "strong_wolfe")
            if grad_clip is not None or self._groups_clip:
                raise ValueError("a line search needs true gradients, so it takes no grad_clip")
        if any(entry.rate_factor != 1 for entry in self._entries):
            raise ValueError(
                "LBFGS has one learning rate; a parameter or group cannot have its own"
            )
        self._history: deque[_Secant] = deque(maxlen=self.history_size)
        self._last: _Move | None = None
        self._moves = self._evaluations = 0

    def _step_with_closure(self, closure: Closure) -> Tensor:
        """`closure` clears the gradients, computes the loss, calls `backward` and returns it.

        The result is the loss before the step.
        """
        with enable_grad():
            first_loss = closure()
        with no_grad():
            self._descend(closure, first_loss)
        return first_loss

    # to_static puts off a function called `step` and drops its result. It refuses this one.
    step = _step_with_closure  # type: ignore[assignment]

    def minimize(
        self,
        loss: Tensor,
        startup_program: None = None,
        parameters: Iterable[Tensor | str] | None = None,
        no_grad_set: Iterable[Tensor | str] | None = None,
    ) -> NoReturn:
        """An error: use `step`."""
        raise NotImplementedError("LBFGS evaluates the loss many times, so use step(closure)")

    def _update(self, batch: Batch) -> NoReturn:
        raise NotImplementedError("LBFGS moves all of its parameters at once")

    def _descend(self, closure: Closure, first_loss: Tensor) -> None:
        last_evaluation = self._evaluations + self.max_eval
        loss, grad = self._objective(first_loss)
        for remaining in reversed(range(self.max_iter)):
            if _reach(grad) <= self.tolerance_grad:
                return
            direction, size = self._direction(grad), self.get_lr()
            if self._last is None:
                size /= max(1.0, float(grad.abs().sum()))
            start = Trial(0.0, loss, grad, _dot(grad, direction))
            self._moves += 1
            self._last = _Move(direction, 0.0, grad)
            if start.slope > -self.tolerance_change:
                return
            origin = self._flat(self._parameter_list)
            if self.line_search_fn is not None:
                size, loss, grad, _ = self._search(closure, origin, direction, start, size)
            self._place(origin + size * direction)
            self._last = _Move(direction, size, start.grad)
            if self.line_search_fn is None and remaining:
                loss, grad = self._evaluate(closure)
            if (
                self._evaluations >= last_evaluation
                or size * _reach(direction) <= self.tolerance_change
                or abs(loss - start.loss) < self.tolerance_change
            ):
                return

    def _search(
        self, closure: Closure, origin: Tensor, direction: Tensor, start: Trial, size: float
    ) -> Trial:
        def attempt(size: float) -> Trial:
            self._place(origin + size * direction)
            loss, grad = self._evaluate(closure)
            return Trial(size, loss, grad, _dot(grad, direction))

        try:
            return strong_wolfe(attempt, start, size, _reach(direction))
        finally:
            self._place(origin)

    def _direction(self, grad: Tensor) -> Tensor:
        """Learns from the last move, and multiplies `-grad` by the estimated inverse Hessian."""
        if self._last is not None:
            secant = _secant(self._last.size * self._last.direction, grad - self._last.grad)
            if secant.curvature > _LEAST_CURVATURE:
                self._history.append(secant)
        direction, shares = -grad, []
        for secant in reversed(self._history):
            shares.append(_dot(secant.move, direction) / secant.curvature)
            direction -= shares[-1] * secant.change
        if self._history:
            newest = self._history[-1]
            direction *= newest.curvature / _dot(newest.change, newest.change)
        for secant, share in zip(self._history, reversed(shares), strict=True):
            direction += (share - _dot(secant.change, direction) / secant.curvature) * secant.move
        return direction

    def _evaluate(self, closure: Closure) -> tuple[float, Tensor]:
        with enable_grad():
            loss = closure()
        return self._objective(loss)

    def _objective(self, loss: Tensor | None) -> tuple[float, Tensor]:
        """The loss and the flat gradient, both with the penalties on the weights."""
        if loss is None:
            raise TypeError("LBFGS: the closure must return the loss")
        self._evaluations += 1
        total, grads = float(loss), {}
        for entry, grad in self._clipped(gradients_of(self._entries)):
            if entry.regularizer or entry.weight_decay:
                regularizer = entry.regularizer or L2Decay(entry.weight_decay)
                total += float(regularizer._penalty(widened(entry.parameter)))
                grad = grad + regularizer._gradient(widened(entry.parameter))
            grads[id(entry.parameter)] = grad
        return total, self._flat(
            grads[id(p)] if id(p) in grads else _ops.full_like(p, 0.0) for p in self._parameter_list
        )

    def _flat(self, tensors: Iterable[Tensor]) -> Tensor:
        return _ops.concat([widened(tensor).reshape([-1]) for tensor in tensors])

    def _place(self, position: Tensor) -> None:
        pieces = position.split([parameter.size for parameter in self._parameter_list])
        for parameter, piece in zip(self._parameter_list, pieces, strict=True):
            if not parameter.stop_gradient:
                _ops.copy_(parameter, piece.reshape(parameter.shape))

    def _copy_of_state(self) -> dict[str, object]:
        """Under Paddle's keys."""
        state: dict[str, object] = {"func_evals": self._evaluations, "n_iter": self._moves}
        if self._last is not None:
            state |= {
                "d": self._last.direction.clone(),
                "alpha": self._last.size,
                "prev_flat_grad": self._last.grad.clone(),
                "old_sk": [secant.move.clone() for secant in self._history],
                "old_yk": [secant.change.clone() for secant in self._history],
            }
        return {"state": state}

    def _read_state(self, unread: dict[str, Any]) -> dict[str, object]:
        if unread.keys() != {"state"} or not isinstance(state := unread["state"], Mapping):
            raise ValueError(f"{self._mismatch()}: expected a dict under 'state', and no more")
        like = self._flat(self._parameter_list)
        history: deque[_Secant] = deque(maxlen=self.history_size)
        moves, last = int(state.get("n_iter", 0)), None
        if moves:
            for key in ("d", "alpha", "prev_flat_grad", "old_sk", "old_yk"):
                if key not in state:
                    raise ValueError(f"{self._mismatch()}: it has no {key!r}")
            direction, grad = (checked_value(k, state[k], like) for k in ("d", "prev_flat_grad"))
            last = _Move(direction, float(state["alpha"]), grad)
            history.extend(
                _secant(checked_value("old_sk", move, like), checked_value("old_yk", change, like))
                for move, change in zip(state["old_sk"], state["old_yk"], strict=True)
            )
        evaluations = int(state.get("func_evals", 0))
        return {"_history": history, "_last": last, "_moves": moves, "_evaluations": evaluations}


def _secant(move: Tensor, change: Tensor) -> _Secant:
    return _Secant(move, change, _dot(move, change))


def _dot(x: Tensor, y: Tensor) -> float:
    return float((x * y).sum())


def _reach(vector: Tensor) -> float:
    return float(vector.abs().max())
