"""The schema takes what the parser takes, and refuses the slips that an editor can show."""

import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from oarlock_codegen import schema
from tests.codegen.specs import BACKWARD, OPS, check, entry

SCHEMA = json.loads(schema.text())


def errors(text):
    document = yaml.load(text, yaml.CSafeLoader)
    return [error.message for error in jsonschema.Draft7Validator(SCHEMA).iter_errors(document)]


def test_it_is_a_schema():
    jsonschema.Draft7Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("folder", ["cc/ops", "tests/codegen/sample"])
def test_our_definitions_are_valid(folder):
    files = list(Path(folder).rglob("*.yaml"))
    assert files
    assert {file: found for file in files if (found := errors(file.read_text()))} == {}


@pytest.mark.parametrize(
    "text",
    [
        "",
        entry(extra="traits : [a::B]"),
        entry(extra="optional :"),
        entry(extra="random : 'Yes'"),
        entry(extra="dtypes : floating, bool"),
        entry(extra="dtypes : {x : [floating]}"),
        OPS.replace("- op", "- api").replace("backward : blend_grad", ""),
    ],
)
def test_both_take(text):
    assert (errors(text), check(ops=text)[1]) == ([], [])


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("ops", entry(extra="optinal : x")),
        ("ops", entry(extra="amp : halve")),
        ("ops", entry(extra="random : perhaps")),
        ("ops", entry(extra="dtypes : [float33]")),
        ("ops", entry(extra="dtypes : {x : [float33]}")),
        ("ops", entry(extra="read_for : (x -> out)")),
        ("ops", entry(extra="npu : {fnc : formula}")),
        ("ops", entry().replace("func : work", "fun : work")),
        ("ops", entry().replace("- op : f", "- description : f")),
        ("ops", entry().replace("output", "description")),
        ("backward", BACKWARD + "  random : true\n"),
        ("backward", BACKWARD.replace("forward :", "description :")),
    ],
)
def test_both_refuse(kind, text):
    others = {"ops": OPS} if kind == "backward" else {}
    assert errors(text)
    assert check(**others, **{kind: text})[1]
