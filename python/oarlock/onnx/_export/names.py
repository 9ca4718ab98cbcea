"""Names that say where a value comes from, such as `blocks.0.attention/scores/MatMul`."""

from __future__ import annotations

import linecache
import re
import sys
from types import FrameType

from oarlock._tensor import Tensor
from oarlock.jit._errors import is_user_module
from oarlock.jit._ir import Location, Node
from oarlock.nn import Layer

_ASSIGNED = re.compile(r"\s*(?:self\.)?(\w+)(?:\s*,\s*[\w.]+)*\s*(?::[^=]+)?[-+*/@]?=(?!=)")


class Names:
    def __init__(self, owner: Layer) -> None:
        self._layers = {id(layer): name for name, layer in owner.named_sublayers()}
        weights = reversed(owner._saved_tensors().items())  # A tied one keeps its first name.
        self._weights = {tensor._identity: name for name, tensor in weights}
        self._prefixes: dict[int, str] = {}  # By the id of a node's own location.
        self._locations: list[Location] = []  # Kept, so that no id is used again.

    def of_weight(self, tensor: Tensor) -> str:
        return self._weights.get(tensor._identity, "constant")

    def note(self, location: Location) -> None:
        """Called as a node is traced. It looks for the innermost layer that is running."""
        frame: FrameType | None = sys._getframe(1)
        path, in_users_code = "", False
        while frame is not None:
            in_users_code |= is_user_module(frame.f_globals.get("__name__"))
            if frame.f_code.co_name == "forward" and frame.f_code.co_argcount:
                layer = frame.f_locals.get(frame.f_code.co_varnames[0])
                if id(layer) in self._layers:
                    path = f"{self._layers[id(layer)]}/"
                    break
            frame = frame.f_back
        assigned = _ASSIGNED.match(linecache.getline(location.file, location.line))
        self._prefixes[id(location)] = path + (
            f"{assigned[1]}/" if assigned and in_users_code else ""
        )
        self._locations.append(location)

    def prefix_for(self, node: Node) -> str:
        """The layer, and then the variable that the line assigns, if it is that layer's line."""
        return self._prefixes.get(id(node.location), "")
