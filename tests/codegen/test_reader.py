"""Files as people save them, and the limits on them."""

import codecs

import pytest
import yaml

from oarlock_codegen.parse import reader
from tests.codegen.specs import BACKWARD, OPS, check, entry

SAVED_AS = {
    "bom": codecs.BOM_UTF8 + OPS.encode(),
    "crlf": OPS.replace("\n", "\r\n").encode(),
    "cr": OPS.replace("\n", "\r").encode(),
    "utf-16": OPS.encode("utf-16"),
    "utf-32": OPS.encode("utf-32"),
    "no last newline": OPS.rstrip().encode(),
    "comments": ("# 算子 оператор عامل 🚣 \u2028 - op : no\n" + OPS).encode(),
    "comments in GBK": "# 算子\n".encode("gbk") + OPS.encode(),
    "joined files": OPS.replace("- op", "\ufeff- op").encode(),
    "documents": OPS.replace("- op", "---\n- op").encode(),
    "null keys": (OPS + "  backward : null\n  optional :\n").encode(),
    "lists for names": OPS.replace("[x, alpha]", "x, alpha").encode(),
    "dumped again": yaml.safe_dump(yaml.safe_load(OPS), width=20).encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_reads_the_same(form):
    library, found = check(ops=SAVED_AS[form], backward=BACKWARD)
    assert found == []
    assert library.ops == check(ops=OPS, backward=BACKWARD)[0].ops


def test_reads_the_same_without_libyaml(monkeypatch):
    faulty = OPS.replace("int times", "itn times")
    expected = check(ops=faulty, backward=BACKWARD)
    monkeypatch.setattr(reader, "_LOADER", yaml.BaseLoader)
    assert check(ops=faulty, backward=BACKWARD) == expected


@pytest.mark.parametrize("text", ["", "\n\n", "# nothing\n", "---\n", "[]", "\ufeff"])
def test_an_empty_file_has_no_ops(text):
    library, found = check(ops=text)
    assert (library.ops, found) == ((), [])


def test_anchors_and_merge_keys():
    first = entry().replace("- op", "- &base\n  op")
    library, found = check(ops=first + "- op : g\n  <<: *base\n  output : Tensor(y)\n")
    assert found == []
    f, g = library.ops
    assert (g.name, g.args, g.kernel, g.outputs[0].name) == ("g", f.args, f.kernel, "y")


def _doubling_aliases():
    return "- &a0 [x]\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b"#" * (reader.MAX_BYTES + 1), "larger than the limit"),
        (lambda: "[" * 100_000, "nesting"),
        (lambda: "- " * 100_000, "nesting"),
        (lambda: "- " + "x" * (reader.MAX_SCALAR + 1), "past the limit"),
        (_doubling_aliases, "aliases expand"),
        (lambda: "- &a [*a]", "no finished anchor"),
        (lambda: entry(args=f"(int a = {'(' * 400}1{')' * 400})"), "nested past"),
        (lambda: entry(args=f"({'int a, ' * 200})"), "more arguments than"),
        (lambda: entry(args=f"(int a = {'1+' * 600}1)"), "1024 tokens"),
        (lambda: entry(name="n" * 200), "longer than"),
        (lambda: "- !!python/object/apply:print [1]", "tag"),
        (lambda: "- op : f\n\targs : ()", "not tabs"),
        (lambda: entry(extra="description : Note: this"), "quote text"),
        (lambda: OPS.encode("utf-16-le"), "save the file as UTF-8"),
        (lambda: entry(extra="description : café").encode("latin-1"), "save the file as UTF-8"),
        (lambda: "op : f", "a list of entries"),
    ],
)
def test_refused(make, words):
    (found,) = check(ops=make())[1]
    assert found.severity == "error"
    assert words in found.message


def test_an_unreadable_file_does_not_make_its_names_undeclared():
    (found,) = check(ops=OPS, backward=BACKWARD + "  [")[1]
    assert "invalid YAML" in found.message


def test_the_number_of_nodes_is_limited(monkeypatch):
    monkeypatch.setattr(reader, "MAX_NODES", 20)
    (found,) = check(ops=OPS)[1]
    assert "more keys and values" in found.message
