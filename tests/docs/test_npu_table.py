from pathlib import Path

from tools.npu_table.main import PAGE, current_page

CHECKOUT = Path("MODULE.bazel").resolve(strict=True).parent


def test_the_table_of_npu_ops_is_current():
    written = (CHECKOUT / PAGE).read_text()
    assert written == current_page(CHECKOUT), "run `tools/bazel run //tools/npu_table`"
