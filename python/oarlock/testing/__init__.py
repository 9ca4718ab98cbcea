"""Help for testing operators and the code that uses them.

`oarlock.testing.plugin` is a pytest plugin.
"""

from oarlock.testing._check_op import check_op
from oarlock.testing._gradients import gradcheck

__all__ = ["check_op", "gradcheck"]
