"""Keeps the nodes whose results nothing uses, if they may raise. The passes would drop them."""

from __future__ import annotations

from collections.abc import Iterable

from oarlock.jit._ir import Block, Node, Value

# The primitives that raise nothing which eager code would.
_SAFE = frozenset(
    """is list.concat list.len list.unpack tensor.detach tensor.dim tensor.literal
    tensor.stop_gradient num.add num.sub num.mul num.neg num.abs num.invert num.and num.or num.xor
    num.not num.min num.max num.lt num.le num.gt num.ge num.eq num.ne""".split()
)


def keep_what_may_raise(main: Block, *, safe: set[Node], effects: set[Node]) -> None:
    """`safe` has the ops that cannot raise, and `effects` those that are never dropped."""
    used: set[Value] = set()

    def use(operands: Iterable[object]) -> None:
        for operand in operands:
            if isinstance(operand, Value):
                used.add(operand)
            elif isinstance(operand, list | tuple):
                use(operand)

    def visit(block: Block) -> bool:
        """Returns whether any node of the block will run."""
        nodes, any_runs = [], False
        for node in reversed(block.nodes):
            runs = not used.isdisjoint(node.outputs) or node.kind == "while"
            for nested in node.blocks:
                # Before one result for each output, a loop has its condition.
                first = len(nested.results) - len(node.outputs)
                use(nested.results[:first])
                pairs = zip(node.outputs, nested.results[first:], strict=True)
                use(result for output, result in pairs if output in used)
                runs |= visit(nested)
            if node.blocks:
                pairs = zip(node.outputs, node.inputs[1:], strict=False)
                use([node.inputs[0], *(x for out, x in pairs if out in used)] if runs else ())
            else:
                runs = runs or not node.outputs or node in effects or node.kind == "python.call"
                if not (runs or node in safe or node.kind in _SAFE):
                    nodes.append(Node("defined", [node.outputs[0], node.kind], [Value()]))
                    runs = True
                use(node.inputs if runs else ())
            nodes.append(node)
            any_runs |= runs
        block.nodes = nodes[::-1]
        return any_runs

    use(main.results)
    visit(main)
