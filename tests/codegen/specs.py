"""Small definitions for the generator's tests, and a way to check them."""

from oarlock_codegen.findings import Findings
from oarlock_codegen.load import InputFile, load

OPS = """\
- op : blend
  args : (Tensor x, Tensor[] rest, float alpha = 0.5f, Place place = {})
  output : Tensor(out), Tensor(mask)
  infer_meta :
    func : BlendInferMeta
    param : [x, alpha]
  kernel :
    func : blend
    param : [x, rest, alpha]
  backward : blend_grad

- op : halve
  args : (Tensor x, int times = 1)
  output : Tensor(out)
  infer_meta :
    func : HalveInferMeta
  kernel :
    func : halve
  inplace : (x -> out)

- op : quarter
  args : (Tensor x)
  output : Tensor(out)
  invoke : halve(x, 2)
"""

BACKWARD = """\
- backward_op : blend_grad
  forward : blend (Tensor x, Tensor[] rest, float alpha, Place place) -> Tensor(out), Tensor(mask)
  args : (Tensor[] rest, Tensor mask, Tensor out_grad, float alpha)
  output : Tensor(x_grad), Tensor[](rest_grad){rest.size()}
  infer_meta :
    func : BlendGradInferMeta
  kernel :
    func : blend_grad
"""


def check(strict=False, name="oarlock", builtins=(), **texts):
    """The library and the findings of files given by kind, as text or bytes."""
    findings = Findings(strict)
    files = [
        InputFile(kind, f"{kind}.yaml", text if isinstance(text, bytes) else text.encode())
        for kind, text in texts.items()
    ]
    return load(files, findings, name, builtins), findings.in_order()


def load_text(name="oarlock", builtins=(), **texts):
    """The library of definitions that have no errors."""
    library, found = check(name=name, builtins=builtins, **texts)
    assert [each for each in found if each.severity == "error"] == []
    return library


def entry(name="f", args="(Tensor x)", output="Tensor(out)", extra=""):
    return (
        f"- op : {name}\n  args : {args}\n  output : {output}\n"
        f"  infer_meta :\n    func : Rule\n  kernel :\n    func : work\n  {extra}\n"
    )


def only_op(**parts):
    (op,) = load_text(ops=entry(**parts)).ops
    return op


def invoking(name, call, args="(Tensor x)", output="Tensor(out)", extra=""):
    return f"- op : {name}\n  args : {args}\n  output : {output}\n  invoke : {call}\n  {extra}\n"
