"""What random programs are made of. Every one ends, and none overflows.

`<NAME>` stands for any form under that name, from the core or from one of the program's themes.
`#` is a number that no other form in the program has. The first form of each name is its simplest.
"""

CORE = {
    # float64, of two elements.
    "TENSOR": [
        "<VARIABLE>",
        "ol.tanh(<TENSOR> + <VARIABLE>)",
        "(ol.tanh(<VARIABLE> * <VARIABLE>) - 0.3)",
        "ol.sin(<VARIABLE> * <INT>)",
        "ol.sin(<VARIABLE> + <REAL>)",
        "(<VARIABLE> if <TEST> else -<VARIABLE>)",
        "helper(<VARIABLE>, 0.1)",
        "(<VARIABLE> if maybe is None else ol.tanh(<VARIABLE> + maybe))",
        "ol.tanh(<VARIABLE> + buffer * 1)",
        "rows[-1]",
    ],
    "VARIABLE": ["x", "y", "z"],
    # Small, and not negative.
    "INT": [
        *("1", "2", "k", "m", "int(n)", "n.item()", "len(rows)", "<VARIABLE>.argmax().item()"),
        *("((<INT> + 1) % 5)", "min(<INT>, 2)"),
    ],
    "REAL": ["0.5", "r", "<VARIABLE>[0].item()", "float(<VARIABLE>.mean())", "(<INT> / 4)"],
    "VALUE": ["None", "<TENSOR>", "<INT>", "<REAL>"],
    "TEST": [
        "(<VARIABLE>.sum() > 0.11)",
        "(<VARIABLE>[0] < 0.23)",
        "(-0.41 < <VARIABLE>.mean() <= 0.37)",
        "(<INT> > <INT>)",
        "(<REAL> < 0.3)",
        "(not <TEST>)",
        "(<TEST> and <TEST>)",
        "(<TEST> or <TEST>)",
        "(maybe is None)",
    ],
    "SIMPLE": [
        "pass",
        "<VARIABLE> = <TENSOR>",
        "<VARIABLE>, z = z, <TENSOR>",
        "k = <INT>",
        "m = <INT>",
        "r = <REAL>",
        "maybe = <VALUE>",
        "rows.append(<TENSOR>)",
        "buffer[<INT> % 2] = <TENSOR>.detach().sum()",
    ],
    "JUMP": ["return x, y, <TENSOR>, <INT>, m, r, ol.stack(rows)", "raise KeyError"],
    "LOOP_JUMP": ["break", "continue", "break", "continue", "<JUMP>"],
    "RANGE": ["range(2)", "range(n)", "range(k % 3)", "(1, 0)"],
    "COMPOUND": [
        "<SIMPLE>",
        "if <TEST>:\n    <SIMPLE>\n    <JUMP>",
        "if <TEST>:\n    <BLOCK>",
        "if <TEST>:\n    <BLOCK>\nelse:\n    <BLOCK>",
        "for m in <RANGE>:\n    <LOOP>",
        "for m in <RANGE>:\n    <LOOP>\nelse:\n    <BLOCK>",
        "i# = 0\nwhile i# < 3 and <TEST>:\n    i# += 1\n    <LOOP>",
        "i# = 0\nwhile i# < 3 and <TEST>:\n    i# += 1\n    <LOOP>\nelse:\n    <BLOCK>",
        "with ol.no_grad():\n    <BLOCK>",
        "with ol.enable_grad():\n    <BLOCK>",
    ],
    "BLOCK": ["<SIMPLE>", "<COMPOUND>", "<SIMPLE>\n<COMPOUND>", "<COMPOUND>\n<SIMPLE>"],
    # What the caller does between two calls.
    "CHANGE": ["pass"],
}

_LIBRARY = {
    "TENSOR": [
        "functools.reduce(operator.add, [<VARIABLE>, <TENSOR>]).tanh()",
        "functools.partial(helper, limit=<REAL>)(<VARIABLE>)",
        "operator.methodcaller('tanh')(<TENSOR>)",
        "operator.itemgetter(<INT> % 2)((x, y))",
        "list(itertools.accumulate([x, <TENSOR>], operator.mul))[-1]",
        "next(itertools.islice(itertools.cycle([x, y]), 3, None))",
        "sum(a * b for a, b in itertools.pairwise([x, y, <TENSOR>])).tanh()",
        "sorted([Item(2, x), Item(1, <TENSOR>)])[0].payload",
        "max([x, y], key=lambda v: v[0])",
        "dataclasses.replace(Item(1, x), payload=<TENSOR>).payload",
        "Pair(x)._replace(second=<TENSOR>).second",
        "collections.ChainMap({}, {'a': <TENSOR>})['a']",
        "collections.deque([x, y, <TENSOR>], maxlen=2).popleft()",
        "copy.copy([<TENSOR>])[0]",
        "types.SimpleNamespace(v=<TENSOR>).v",
        "halve(<TENSOR>)",
        "frozen_double(<TENSOR>).tanh()",
        "sum(frozen_steps(<TENSOR>))",
    ],
    "INT": [
        "halve(<INT>)",
        "(triangle(3) % 5)",
        "math.floor(abs(<REAL>) % 3)",
        "math.gcd(<INT>, 4)",
        "math.isqrt(<INT>)",
        "(math.prod([<INT>, 2]) % 5)",
        "divmod(<INT>, 2)[1]",
        "round(abs(<REAL>) % 3)",
        "operator.index(<INT>)",
        "bisect.bisect([0.0, 0.4], <REAL>)",
        "heapq.nsmallest(1, [3, 2, 4], key=lambda v: -v)[0]",
        "sorted(range(3), key=lambda v: -v * state.limit)[0]",
        "collections.Counter('abca')['a']",
        "len(re.sub('a', lambda found: 'b' * state.limit, 'a'))",
        "len(json.dumps(state.limit))",
        "sum(map(bool, [<INT>, <INT>]))",
        "(<INT> + Stubborn(1))",
    ],
    "REAL": [
        "math.tanh(<REAL>)",
        "math.sqrt(<INT>)",
        "math.copysign(0.5, <REAL>)",
        "math.fmod(<REAL>, 0.3)",
        "math.hypot(<REAL>, 0.1)",
        "halve(<REAL>)",
        "statistics.fmean([0.5, state.scale])",
        "float(fractions.Fraction(1, 4) * state.limit)",
        "(<REAL> * Celsius(0.5))",
        "round(<REAL>, 1)",
        "max(<REAL>, <INT>)",
        "copy.deepcopy(<REAL>)",
    ],
    "TEST": [
        "isinstance(<VALUE>, numbers.Integral)",
        "isinstance(<VALUE>, (float, ol.Tensor))",
        "isinstance(<VALUE>, collections.abc.Hashable)",
        "(type(<VALUE>) is int)",
        "((<VALUE>).__class__ is ol.Tensor)",
        "hasattr(<VALUE>, 'shape')",
        "callable(<VALUE>)",
        "(id(<VARIABLE>) == id(x))",
        "operator.is_(<VARIABLE>, x)",
        "math.isclose(<REAL>, 0.5)",
        "math.isfinite(<REAL>)",
        "(<INT> == Stubborn(7))",
        "(<REAL> >= Celsius(0.25))",
        "(<INT> == fractions.Fraction(1))",
        "(<REAL> < decimal.Decimal('0.3'))",
        "(<INT> in {1, 3})",
        "(<INT> in range(1, 3))",
        "(Pair(<INT>) == (1, 1))",
        "(Item(<INT>) < Item(2))",
    ],
    "COMPOUND": [
        "with frozen():\n    <BLOCK>",
        "with contextlib.nullcontext(<INT>) as k:\n    <BLOCK>",
        "with contextlib.ExitStack() as s#:\n    s#.enter_context(ol.no_grad())\n    <BLOCK>",
        "for m, k in itertools.product((0, 1), (2,)):\n    <LOOP>",
        "for m, _ in zip(itertools.count(), range(n)):\n    <LOOP>",
    ],
    "CHANGE": ["state.limit = 1", "state.scale = 0.25"],
}

_ENUMS = {
    "TENSOR": [
        "state.mode.apply(<TENSOR>)",
        "(Mode.SOFT if <TEST> else Mode.HARD).apply(<VARIABLE>)",
        "ol.sin(<VARIABLE> * <TOKEN>)",
        "[x, y, z][<TOKEN>]",
    ],
    "TOKEN": ["Token.EOS", "Token.PAD", "Token['WORD']", "(Token.EOS if <TEST> else Token.WORD)"],
    "INT": [
        *("<TOKEN>", "<TOKEN>.value", "len(<TOKEN>.name)", "((<INT> + <TOKEN>) % 5)"),
        *("(<TOKEN> * <INT> % 5)", "(<INT> & Access.WRITE)", "max(<INT>, <TOKEN>)"),
        *("{Token.PAD: 3, Token.EOS: 4}.get(<INT>, 0)", "Token(<INT> % 3)"),
    ],
    "REAL": ["state.mode.value", "(<REAL> * <TOKEN>)"],
    "TEST": [
        *("(<INT> == <TOKEN>)", "(<TOKEN> != <INT>)", "(<INT> < <TOKEN>)", "(<REAL> > <TOKEN>)"),
        *("(<INT> is <TOKEN>)", "(<INT> in (Token.PAD, Token.WORD))", "(<INT> in {Token.EOS})"),
        *("(n == <TOKEN>)", "(<REAL> == Mode.SOFT)", "(state.mode is Mode.SOFT)"),
        *("bool(Access.READ & <INT>)", "isinstance(<INT>, Token)"),
        "(('left' if <TEST> else 'up') == Side.LEFT)",
    ],
    "COMPOUND": [
        "for k in Token:\n    <LOOP>",
        "match <INT>:\n    case Token.EOS:\n        <BLOCK>\n    case _:\n        <SIMPLE>",
    ],
    "CHANGE": ["state.mode = Mode.HARD"],
}

_NUMPY = {
    "TENSOR": [
        "ol.sin(np.float64(0.5) * <VARIABLE>)",
        "ol.sin(<VARIABLE> + np.float32(0.1))",
        "ol.sin(<VARIABLE> * state.array)",
        "ol.to_tensor([<REAL>, <INT>], 'float64')",
    ],
    "INT": [
        *("np.int64(2)", "(<INT> * np.int32(1))", "((np.int64(1) + <INT>) % 5)"),
        *("(<INT> // np.uint8(2))", "int(np.ceil(<INT> / 2))", "np.minimum(<INT>, 2)"),
        *("int(n.numpy())", "state.array.size", "state.array.ndim", "int(state.array.argmax())"),
        *("int(np.prod(<VARIABLE>.shape))", "(<INT> + np.True_)"),
    ],
    "REAL": [
        *("np.float32(0.1)", "(<REAL> * np.float32(0.1))", "(np.float64(0.5) - <REAL>)"),
        *("np.sqrt(<INT>)", "np.tanh(<REAL>)", "np.abs(<REAL>)", "np.float64(<REAL>)"),
        *("state.array[0]", "state.array.sum()", "float(<VARIABLE>.numpy()[1])"),
        "(<INT> / np.float16(3))",
    ],
    "TEST": [
        *("(<INT> == np.int64(1))", "(np.int8(1) < <INT>)", "(<REAL> <= np.float32(0.5))"),
        *("isinstance(<VALUE>, np.generic)", "isinstance(<INT>, int)", "np.isscalar(<VALUE>)"),
        *("(<VARIABLE>.numpy()[0] > 0.2)", "(n.numpy() == 2)", "np.isnan(<REAL>)"),
        *("((<INT> > np.int64(1)) is True)", "(state.array.dtype == np.float64)"),
        *("state.array.flags.writeable", "(<INT> in np.array([1, 3]))"),
    ],
    "RANGE": ["range(n.numpy())", "range(np.int64(2))", "np.arange(2)"],
    "CHANGE": [
        "state.array[0] = -1.0",
        "state.array = state.array.astype('float32').astype('float64') * 2",
        "state.array.flags.writeable = False",
    ],
}

_EXCEPTIONS = {
    "TENSOR": ["checked(<VARIABLE>, 0.6)", "[x, y, z][<INT>]"],
    "INT": ["(4 // <INT>)", "(3, 1, 0)[<INT>]", "int('2')"],
    "REAL": ["math.log(<INT>)", "(1 / <INT>)", "<VARIABLE>[<INT>].item()"],
    "ERROR": ["ValueError", "Rejected", "KeyError", "LookupError", "ArithmeticError", "Exception"],
    "FAILURE": ["int('two')", "{}['absent']", "raise Rejected(1)", "x.reshape([3])", "None + 1"],
    "SIMPLE": ["assert <TEST>, 'it does not hold'", "_ = <INT>"],
    "JUMP": [
        "raise Rejected(<INT>)",
        "k = <INT>\nraise ValueError(f'got {k}')",
        "<FAILURE>",
        "raise KeyError() if <TEST> else Rejected(1)",
    ],
    "COMPOUND": [
        "try:\n    <SIMPLE>\n    <FAILURE>\nexcept Exception:\n    <BLOCK>",
        "try:\n    <BLOCK>\nexcept <ERROR>:\n    <SIMPLE>",
        "try:\n    <BLOCK>\nexcept TypeError:\n    <SIMPLE>\nelse:\n    <SIMPLE>",
        "try:\n    <BLOCK>\nexcept Rejected as e#:\n    raise KeyError(e#.code) from e#",
        "try:\n    <BLOCK>\nfinally:\n    <SIMPLE>",
        "try:\n    <BLOCK>\nfinally:\n    buffer[0] += 1",
        "with contextlib.suppress(<ERROR>):\n    <BLOCK>",
        "with Forgiving(<ERROR>):\n    <BLOCK>",
    ],
}

_HOOKS = {
    "TENSOR": [
        *("net(<TENSOR>)", "hooked(<TENSOR>)", "hooked(<VARIABLE>)"),
        *("Scaled.apply(<TENSOR>, state)", "ol.tanh(<VARIABLE> + net.total * 1)"),
        "(<VARIABLE> * ol.rand([2], 'float64'))",
    ],
    "TEST": [
        "net.training",
        "net(<VARIABLE>).stop_gradient",
        "ol.is_grad_enabled()",
        "(net.weight.grad is None)",
    ],
    "SIMPLE": [
        "net.total.add_(<TENSOR>.detach())",
        "state.scale = 0.5",
        "state.scale = <REAL>\nz = Scaled.apply(<VARIABLE>, state)",
        "z = Counted.apply(<VARIABLE>, state)",
        "net.train() if <TEST> else net.eval()",
        "net.weight.set_value(<TENSOR>.detach())",
        "optimizer.set_lr(abs(<REAL>))",
        "r = optimizer.get_lr()",
        "ol.seed(<INT>)",
        "r = state.forwards / 4",
        "h# = net.register_forward_post_hook(lambda _, __, out: out * r)\nz = net(x)\nh#.remove()",
        "with ol.enable_grad():\n    (net.weight * x.detach()).sum().backward()",
        "optimizer.step()\noptimizer.clear_grad()",
    ],
    "CHANGE": [
        "net.eval()",
        "state.scale = 0.25",
        "before_hook.remove()",
        "net.register_forward_post_hook(lambda layer, inputs, out: -out)",
        "net.weight.register_hook(lambda gradient: gradient * state.scale)",
        "net.weight = Net().weight",
        "net.weight.stop_gradient = True",
        "optimizer.set_lr(0.5)",
    ],
}

_STATE = {
    "INT": [
        *("state.limit", "(state.count % 5)", "min(len(state.log), 4)", "state.sizes[<INT> % 3]"),
        *("state.table['a']", "state.table.get('c', 0)", "len(state.table)", "state.recent[0]"),
        *("(state.tally['a'] % 5)", "max(state.sizes)", "(calls % 5)", "remembered(2)"),
    ],
    "REAL": ["state.scale", "state.doubled", "state.first_scale", "state.settings.gain", "GAIN"],
    "TEST": [
        *("(state.last is None)", "('c' in state.table)", "(2 in state.tags)", "bool(state.log)"),
        *("hasattr(state, 'extra')", "(next(iter(state.table)) == 'a')"),
    ],
    "SIMPLE": [
        *("state.last = <VALUE>", "state.count += 1", "state.scale = <REAL>", "calls += 1"),
        *("state.log.append(<INT>)", "state.table['a'] = <INT>", "state.sizes[0] = <INT>"),
        *("state.sizes.reverse()", "state.tally['a'] += 1", "state.recent[0] = <INT>"),
        *("state.settings.gain = <REAL>", "print('at', <INT>)", "print(f'{r:.3f} {k}')"),
        *("state.last = Pair(<VALUE>)", "k = counted(<INT>)"),
        "state.log += [<INT>] if <TEST> else []",
        "last# = state.last\ndel state.last\nstate.last = last#",
    ],
    "COMPOUND": ["with noting(state.log, 'ab') as k:\n    <BLOCK>"],
    "CHANGE": [
        *("state.scale = 0.25", "state.limit = 1", "state.limit = True", "GAIN = -0.5"),
        *("state.table['c'] = 3", "state.table['a'] = state.table.pop('a')", "state.tags.add(2)"),
        *("state.sizes[1] = 4", "state.log.clear()", "state.extra = 1", "state.recent.append(3)"),
        *("state.settings = Settings()", "state.settings.gain = 1", "state.last = 0"),
    ],
}

_LANGUAGE = {
    "TENSOR": [
        "[v * i for i, v in enumerate((x, y, <TENSOR>))][<INT> % 3].tanh()",
        "{'a': x, 'b': <TENSOR>}['a' if <TEST> else 'b']",
        "(lambda v, w=<TENSOR>, *rest: (v + w).tanh())(*[x] * (1 + <INT> % 2))",
        "(Box(x, y) + <TENSOR>)[<INT> % 3]",
        "(<VARIABLE>.tanh if <TEST> else <VARIABLE>.sin)()",
        "getattr(ol, 'sin' if <TEST> else 'cos')(<VARIABLE>)",
        "sum(rows[1:], <VARIABLE>).tanh()",
        "rows[<INT> % len(rows)]",
        "<VARIABLE>.flip([0])",
    ],
    "INT": [
        *("(<INT> and <INT>)", "(<INT> or <INT>)", "(-<INT> % 3)", "(<INT> ** 2 % 5)"),
        *("(<INT> >> 1)", "(<INT> ^ 1)", "abs(-<INT> // 2)", "(~<INT> % 4)", "pow(<INT>, 2, 5)"),
        *("(<INT> > 1)", "((<INT> > 1) + (<INT> > 0))", "((<INT> > 1) & True)", "int(<TEST>)"),
        *("(<INT>).bit_length()", "(<INT>).real", "len(str(<INT>))", "len('ab' * (<INT> % 3))"),
        *("len([0] * <INT>)", "len(range(<INT>))", "len('abcd'[<INT>:])", "[0, 1, 2].count(<INT>)"),
        *(
            "(sum(countdown(<INT>)) % 5)",
            "(hash(<INT>) % 5)",
            "len({<INT>, 1})",
            "round(<INT>, -1)",
        ),
        "len([v for v in (x, y, z) if v[0] > 0])",
        "next((i for i in range(3) if i >= <INT>), 4)",
        "sorted([<INT>, 1, 2])[1]",
        "(0, 1, 2, 3, 4, 5).index(<INT> % 6)",
    ],
    "REAL": [
        *("(<REAL> // 0.25 / 8)", "(<REAL> % -0.3)", "(-<REAL>)", "(2 ** -<INT>)", "float(<INT>)"),
        *("min(<REAL>, <REAL>)", "(<REAL> * 0)", "sum(<VARIABLE>.tolist())", "(<REAL> or 1)"),
        *("round(<REAL>)", "int(<REAL> * 2)", "float(f'{r:.1f}')", "abs(<REAL>) ** 0.5"),
    ],
    "TEST": [
        *("bool(<VALUE> is None)", "(<INT> == <REAL>)", "(<INT> == 'a')", "(<INT> != None)"),
        *("((<INT>, <INT>) < (1, 2))", "([<INT>] == [1])", "(Box(x) == <INT>)", "bool(<REAL>)"),
        *("(<VARIABLE> is <VARIABLE>)", "(rows[-1] is <VARIABLE>)", "float(<REAL>).is_integer()"),
        *("any(v.sum() > 0.5 for v in rows)", "all(<VARIABLE> > -0.5)", "(f'{k}' == '1')"),
        *("((<INT> > 1) is False)", "(0 < <INT> < <INT>)", "<VARIABLE>.stop_gradient"),
        "('ab' if <TEST> else 'b').startswith('a')",
        *("(r is r * 1.0)", "((r if <TEST> else math.inf) is math.inf)"),
    ],
    "SIMPLE": [
        "k, m = m, k",
        "k += 1\nk %= 5",
        "z = <VARIABLE>\nz += 0.25",
        "z = z * 1\nz[<INT> % 2] = <REAL>",
        "view# = buffer[:1]\nview#.scale_(0.5)",
        "alias# = rows\nalias#.append(<TENSOR>)",
        "alias# = rows\nalias# += [<TENSOR>] if <TEST> else []",
        "(k, m), z = (m, <INT>) if <TEST> else [1, k], <TENSOR>",
        "items# = iter((x, y))\nif <TEST>:\n    (z, _), k = items#, 1",
        "rows = rows + [<TENSOR>]",
        "rows[0] = <TENSOR>",
        "rows.insert(0, <TENSOR>)",
        "rows.reverse()",
        "z = rows.pop() if len(rows) > 1 else z",
        "z, *_ = rows",
        "r, *_ = <VARIABLE>.tolist()",
        "late# = [lambda: i for i in range(2)]\nk = late#[0]()",
        "def bump#():\n    nonlocal k\n    k = <INT>\nbump#()",
        "if <TEST>:\n    once# = <TENSOR>\nz = once#",
        "z = <TENSOR>.detach()\nz.stop_gradient = False",
    ],
    "RANGE": ["reversed(range(n))", "range(n, 0, -2)", "countdown(<INT>)", "range(len(rows) % 3)"],
    "COMPOUND": [
        "for z in list(rows)[:2]:\n    <LOOP>",
        "for m, z in enumerate(ol.stack([x, y])):\n    <LOOP>",
        "if (k := <INT>) > 1:\n    <BLOCK>",
        "match <VALUE>:\n    case None:\n        <SIMPLE>\n    case int():\n        <BLOCK>",
        "match (<INT>, <INT>):\n    case (1, k):\n        <BLOCK>\n    case _:\n        <SIMPLE>",
    ],
}

# The tensors of these programs have a size that the trace does not know.
_SIZES = {
    "SIZE": ["x.shape[0]", "len(y)", "z.shape[-1]", "buffer.size"],
    "TENSOR": [
        "ol.full([<SIZE>], <REAL>, 'float64').sin()",
        "(ol.arange(<SIZE>).astype('float64') * <VARIABLE>).sin()",
        "ol.concat([<VARIABLE>[1:], <VARIABLE>[:1]])",
        "ol.concat([x, y])[<INT> % 2 :][: <SIZE>]",
        "<VARIABLE>.reshape([1, <SIZE>]).sum(0)",
        "(<VARIABLE> / math.sqrt(<SIZE>))",
        "(<VARIABLE> * <SIZE> ** -0.5)",
    ],
    "INT": ["<SIZE>", "(<SIZE> // 2)", "math.ceil(<SIZE> / 2)", "(x > 0).sum().item()", "x.ndim"],
    "REAL": ["(1 / <SIZE>)", "np.log(<SIZE>)", "<VARIABLE>[<SIZE> - 1].item()"],
    "TEST": [
        *("(<SIZE> == 2)", "(x.shape == [2])", "(x.shape == y.shape)", "(<SIZE> in (1, 3))"),
        *("(tuple(x.shape) != (3,))", "isinstance(<SIZE>, int)"),
    ],
    "RANGE": ["range(<SIZE>)", "range(1, <SIZE>)"],
    "COMPOUND": ["for r in <VARIABLE>.tolist():\n    <LOOP>"],
}

THEMES = {
    "language": _LANGUAGE,
    "sizes": _SIZES,
    "library": _LIBRARY,
    "enums": _ENUMS,
    "numpy": _NUMPY,
    "exceptions": _EXCEPTIONS,
    "hooks": _HOOKS,
    "state": _STATE,
}

# Its globals are those of program_parts.py.
FUNCTION = """\
def f(x, y, n, buffer):
    global calls
    z, k, m, r, maybe, rows = x * y, 0, 1, 0.25, None, [y]
    <BODY>
    return x, y, z, k, m, r, ol.stack(rows)

def change():
    global GAIN
    <CHANGE>
"""
