"""The benchmark's own logic. Nothing here depends on how fast anything is."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest

from tools.bench import report
from tools.bench.cases import Case
from tools.bench.main import main
from tools.bench.measure import Bench, BenchError, check_agreement

RESULTS = {
    "a + b, 16 elements": {"oarlock": [1e-6, 1e-6, 9e-6], "torch": [2e-6], "paddle": [5e-6]},
    "chain float64": {"oarlock": [0.004], "torch": [0.002]},
}


def test_the_table_compares_with_the_best_peer_and_shows_losses():
    assert report.table(RESULTS).splitlines()[2:] == [
        "| a + b, 16 elements | 1.00 µs ±200% | 2.00 µs | 5.00 µs | 2.00x |",
        "| chain float64 | 4.00 ms | 2.00 ms |  | **0.50x** |",
    ]


def test_the_chart_labels_each_ratio():
    assert {"2.00x", "0.50x"} <= {each.text for each in ElementTree.XML(report.chart(RESULTS))}


@pytest.mark.parametrize("other", [[1.0, 2.1], [1.0, np.nan], [1.0], [1, 2]])
def test_different_results_are_refused(other):
    row = Case("row", None)
    check_agreement(row, {"a": np.array([1.0, 2.0]), "b": np.array([1.0, 2.0001])})
    with pytest.raises(BenchError, match="row: b"):
        check_agreement(row, {"a": np.array([1.0, 2.0]), "b": np.array(other)})


def test_each_kind_of_row_runs(tmp_path, capsys):
    path = tmp_path / "samples.json"
    words = ["recorded", "first call", "import", "added memory, large"]
    assert main([*words, "--peers", "--rounds=1", f"--json={path}"]) == 0
    samples = json.loads(path.read_text())["samples"]
    assert len(samples) == len(words)
    assert all(row["oarlock"][0] > 0 for row in samples.values())
    assert "| import, and a first tensor |" in capsys.readouterr().out


def test_resuming_keeps_earlier_rows(tmp_path, capsys):
    path = tmp_path / "samples.json"
    samples = {"chain float64": {"oarlock": [2.0], "torch": [3.0]}}
    path.write_text(json.dumps({"version": 1, "samples": samples}))
    assert main(["chain float64", "--peers", "--resume", f"--json={path}"]) == 0
    assert "| chain float64 | 2.00 s | 3.00 s | 1.50x |" in capsys.readouterr().out


def test_a_row_is_stored_before_the_next_is_measured(tmp_path, monkeypatch):
    path = tmp_path / "samples.json"
    seen = []

    def measure(self, case):
        seen.append(list(json.loads(path.read_text())["samples"]) if path.exists() else [])
        return {"oarlock": [1.0]}

    monkeypatch.setattr(Bench, "measure", measure)
    assert main(["recorded", "import", "--peers", f"--json={path}"]) == 0
    assert [len(rows) for rows in seen] == [0, 1]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"version": 2}',
        '{"version": 1, "samples": {"a": {}}}',
        '{"version": 1, "samples": {"import": {"oarlock": [1, NaN]}}}',
        '{"version": 1, "samples": {"import": {"oarlock": "12"}}}',
        '{"version": 1, "threads": 8, "samples": {}}',
    ],
)
def test_resuming_leaves_a_foreign_file_alone(tmp_path, capsys, text):
    path = tmp_path / "samples.json"
    path.write_text(text)
    with pytest.raises(SystemExit):
        main(["--resume", f"--json={path}"])
    assert "cannot resume" in capsys.readouterr().err
    assert path.read_text() == text


def test_an_unknown_row_is_a_usage_error(capsys):
    with pytest.raises(SystemExit):
        main(["no such row"])
    assert "'no such row'" in capsys.readouterr().err
