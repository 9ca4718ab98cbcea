"""`oarlock-gen schema`: a JSON Schema of the dialect, for editors to complete and check keys."""

import argparse
import json

from .parse import keys
from .parse.fields import BOOLEANS
from .parse.keys import Form, Key, Section

Schema = dict[str, object]

# The parser reads every scalar as text, and a null as an absent key.
_SCALAR: Schema = {"type": ["string", "number", "boolean"]}
_NULL: Schema = {"type": "null"}


def text() -> str:
    is_backward = {"anyOf": [{"required": [name]} for name in keys.BACKWARD_NAMES]}
    is_named = {"anyOf": [{"required": [name]} for name in keys.FORWARD_NAMES]}
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "oarlock operators",
        "type": ["array", "null"],
        "items": {
            "required": ["args", "output"],
            "if": is_backward,
            "then": {**_section(keys.BACKWARD), "required": ["forward"]},
            "else": {**_section(keys.FORWARD), **is_named},
        },
    }
    return json.dumps(schema, indent=1) + "\n"


def _section(section: Section) -> Schema:
    known = {name: _key(key) for name, key in section.known.items()}
    ignored = {name: {"description": "Paddle's. It has no effect."} for name in section.ignored}
    return {"type": "object", "properties": known | ignored, "additionalProperties": False}


def _key(key: Key) -> Schema:
    forms = _plain_forms(key)
    if key.by_argument:
        forms = [*forms, {"type": "object", "additionalProperties": {"anyOf": forms}}]
    if key.section:
        forms.append(_section(key.section))
    return {"description": key.meaning, "anyOf": [*forms, _NULL]}


def _plain_forms(key: Key) -> list[Schema]:
    word: Schema = {"enum": key.choices} if key.choices else _SCALAR
    match key.form:
        case Form.TEXT:
            return [word]
        case Form.LIST:
            return [{"type": "array", "items": word}, _SCALAR]
        case Form.FLAG:
            spellings = [case(w) for w in BOOLEANS for case in (str.lower, str.title, str.upper)]
            return [{"type": "boolean"}, {"enum": spellings}]
        case Form.SECTION:
            return []


def run(args: argparse.Namespace) -> None:
    print(text(), end="")
