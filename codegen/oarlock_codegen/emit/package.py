"""What makes a user's libraries and bindings an importable, typed package."""

from ..model import Library
from .files import NOTICE, Files, Options

_INIT = '''\
# {notice}
"""The operators of {name}."""

import os as _os

from oarlock import _C

for _half in ("forward", "backward"):
    _C.load_library(_os.path.join(_os.path.dirname(__file__), f"lib{name}_{{_half}}.so"))

from ._ops import *  # noqa: E402, F403
'''


def emit(library: Library, options: Options) -> Files:
    if library.is_builtin:
        return {}
    return {"__init__.py": _INIT.format(notice=NOTICE, name=library.name), "py.typed": ""}
