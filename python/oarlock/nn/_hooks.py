"""The functions that a layer calls around `forward`, and on its `state_dict`."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

__pure__ = True

Hook = Callable[..., Any]


class HookRemover:
    """What registering a hook on a layer returns."""

    _with_kwargs = _always_call = False  # For a pickle that lacks them.

    def __init__(
        self,
        hooks: dict[HookRemover, Hook],
        hook: Hook,
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> None:
        if not callable(hook):
            raise TypeError(f"a hook must be callable, got {type(hook).__name__}")
        self._hooks = hooks
        self._with_kwargs = with_kwargs
        self._always_call = always_call
        later = list(hooks) if prepend else []
        hooks[self] = hook
        for other in later:
            hooks[other] = hooks.pop(other)

    def remove(self) -> None:
        """Removes the hook."""
        self._hooks.pop(self, None)


class Hooks:
    _forward_pre_hooks: dict[HookRemover, Hook]
    _forward_post_hooks: dict[HookRemover, Hook]
    _state_dict_hooks: dict[HookRemover, Hook]

    if TYPE_CHECKING:

        def forward(self, *args: Any, **kwargs: Any) -> Any: ...

    def _call_with_hooks(self, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
        output = None
        called: list[HookRemover] = []

        def after(handle: HookRemover, hook: Hook) -> object:
            called.append(handle)
            given = (args, kwargs) if handle._with_kwargs else (args,)
            return hook(self, *given, output)

        def run() -> object:
            nonlocal args, kwargs, output
            for handle, hook in list(self._forward_pre_hooks.items()):
                if handle._with_kwargs:
                    args, kwargs = hook(self, args, kwargs) or (args, kwargs)
                elif (replacement := hook(self, args)) is not None:
                    args = replacement if isinstance(replacement, tuple) else (replacement,)
            output = self.forward(*args, **kwargs)
            for handle, hook in list(self._forward_post_hooks.items()):
                if (replacement := after(handle, hook)) is not None:
                    output = replacement
            return output

        # A converted call cannot catch errors, so the try statement is only for hooks that need it.
        if not any(handle._always_call for handle in self._forward_post_hooks):
            return run()
        try:
            return run()
        except Exception:
            for handle, hook in list(self._forward_post_hooks.items()):
                if handle._always_call and handle not in called:
                    try:
                        after(handle, hook)
                    except Exception as error:
                        message = f"a hook with always_call raised {error!r} after another error"
                        warnings.warn(message, stacklevel=3)
            raise

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> HookRemover:
        """Calls `hook(layer, args)` before `forward`. What it returns replaces `args`.

        `with_kwargs`, it is `hook(layer, args, kwargs)`, and returns both or None.
        """
        return HookRemover(self._forward_pre_hooks, hook, prepend=prepend, with_kwargs=with_kwargs)

    def register_forward_post_hook(
        self,
        hook: Hook,
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> HookRemover:
        """Calls `hook(layer, args, output)` after `forward`. What it returns replaces `output`.

        `with_kwargs`, it is `hook(layer, args, kwargs, output)`. With `always_call` it also runs
        after an exception, with None for an output that was never made.
        """
        return HookRemover(
            self._forward_post_hooks,
            hook,
            prepend=prepend,
            with_kwargs=with_kwargs,
            always_call=always_call,
        )

    register_forward_hook = register_forward_post_hook

    def register_state_dict_hook(self, hook: Hook) -> HookRemover:
        """Calls `hook(state)` once `state_dict` has added this layer and those inside it.

        It may change the dict. On the layer that was asked, what it returns replaces the dict.
        """
        return HookRemover(self._state_dict_hooks, hook)
