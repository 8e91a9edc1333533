"""Every refusal gives the problem, the file and line, a caret and a remedy."""

import collections
import pickle
import re

import numpy as np
import pytest

import warpsmith as ws
from support import define

# The statement, the part that the carets point at, and patterns for the problem and the remedy.
CASES = [
    ("a[i] = typo + 1", "typo", "name 'typo' is not defined", "spelling"),
    ("a[i] = ws.threadIdx.w", "ws.threadIdx.w", "no attribute 'w'", "spelling"),
    ("a[i] = math.nope(1)", "math.nope", "module math has no attribute 'nope'", "spelling"),
    ("a[i] = a.cumsum()", "a.cumsum", "no attribute 'cumsum'", "shape, size"),
    ("a[i] = x; x = 1", "x", "'x' is read before it is assigned", "Assign it first"),
    ("for k in range(i): a[k] = x; x = 1", "x", "'x' is read before", "Assign it first"),
    ("a[i] = [1, 2][0]", "[1, 2]", "a list is not supported", "tuple"),
    ("x = {1: 2}", "{1: 2}", "a dict is not supported", "array"),
    ("x = a[1:3:0]", "a[1:3:0]", "step of a slice cannot be zero", "positive or a negative"),
    ("x = a[:1.5]", "a[:1.5]", "bound of a slice must be an integer", "int"),
    ("x = (1, 2)[i:]", "(1, 2)[i:]", "tuple needs constant bounds", "one by one"),
    ("x = a @ a", "a @ a", "operator @", "loop"),
    ("class A: pass", None, "nested class", "outside the kernel"),
    ("import os", "import os", "`import`", "top of the file"),
    ("raise", "raise", "`raise` alone", "Name the exception"),
    ("raise i", "i", "only raise an exception class", "ValueError"),
    ("print(a)", None, "cannot print a 1-d float32 array", "index"),
    ("x = max(*a)", "a", r"`\*` needs a tuple", "each element"),
    ("a.size = 1", "a.size", "cannot assign", "a name"),
    ("a[i] = 1j", "a[i]", "to float32 would drop its imaginary part", ".real"),
    ("x = 1j < i", "1j < i", "must be a real number, not complex", ".real"),
    ("x = 1j // i", "1j // i", "// is not defined for complex", ".real and .imag"),
    ("math.sin(1j)", None, "must be a real number, not complex", "cmath"),
    ("ws.shfl_sync(-1, 1j, 0)", None, "must be a real number, not complex", ".real"),
    ("ws.atomic.add(ws.shared.array(1, complex), 0, 1)", None, "for complex128", "floats"),
    ("ws.atomic.max(ws.shared.array(1, 'float16'), 0, 1)", None, "for float16", "32-bit"),
    ("np.sin(a)", None, "np.sin of an array needs an output", r"np.sin\(x, out\)"),
    ("np.sin(a, i)", None, "output of np.sin must be an array", "array"),
    ("np.sin(ws.local.array((2, 2), int), a)", None, "2-d .* broadcast to a 1-d", "axes"),
    ("np.invert(a, a)", None, "not defined for float32", "integer type"),
    ("np.matmul(a, a, a)", "np.matmul", "cannot call .*matmul", "local.array"),
    ("a[i] = 2**64", "2**64", "does not fit in 64 bits", "float"),
    ("a[i] = 10**100", "10**100", "does not fit in 64 bits", "float"),
    ("a[i] = 2**100000", "2**100000", "does not fit in 64 bits", "float"),
    ("a[i / 2] = 1", "a[i / 2]", "index must be an integer, not float", "//"),
    ("a[i, 0] = 1", "a[i, 0]", "1-d float32 array needs 1 index, not 2", "each axis"),
    ("i[0] = 1", "i[0]", "must be an array, not int64", "array argument"),
    ("a[i] = a", "a[i]", "must be a number, not a 1-d float32 array", "index the array"),
    ("a[i] = a + 1", "a + 1", r"operand of \+ must be a number", "index the array"),
    ("a[i] = a[i] & 1", "a[i] & 1", "& is not defined for float32 and int", "integer type"),
    ("a[i] = ~a[i]", "~a[i]", "~ is not defined for float32", "int()"),
    ("if a: pass", "a", "condition must be a number", "index the array"),
    ("x = i is i", "i is i", "`is` cannot compare", "=="),
    ("x = a in i", "a in i", "`in` needs a tuple", "tuple"),
    ("x, y = ws.grid(1)", "x, y", "cannot unpack int64 into 2 targets", "each element"),
    ("x = (1, 2)[2]", "(1, 2)[2]", "index 2 is out of range", "below"),
    ("x = (a, 1)[i]", "(a, 1)[i]", "array on one path and int", "same kind"),
    ("x = a if i else 1", "a if i else 1", "array on one path and int.* on another", "every path"),
    ("return i", "return i", "kernel cannot return int64", "array argument"),
    ("for x in i: pass", "i", "cannot loop over int64", "an array or a tuple"),
    ("for x in range(1j): pass", "range(1j)", "range must be an integer", "int()"),
    ("for x in range(0, 9, 0): pass", "range(0, 9, 0)", "cannot be zero", "positive"),
    ("x = zip(a, a)", "zip(a, a)", "only be looped over", "`for` statement"),
    ("x = ws.grid(i)", "ws.grid(i)", "constant 1, 2 or 3", "literal"),
    ("x = ws.grid()", "ws.grid()", "grid takes 1 argument, not 0", r"grid\(ndim\)"),
    ("x = ws.grid(n=1)", "ws.grid(n=1)", "unexpected or repeated argument 'n'", r"grid\(ndim\)"),
    (
        "x = np.zeros(4)",
        "np.zeros",
        "cannot call .*zeros",
        r"allocates.*local.array\(shape, dtype\)",
    ),
    ("x = np.longdouble(1)", "np.longdouble", "dtype float128 is not supported", "float32"),
    ("x = plain(1)", "plain", "cannot call the Python function", "Decorate it with jit"),
    ("table[0] = 1", "table[0]", "read-only", "writable"),
    ("x = huge[0]", "huge", "limited to 16777216 bytes", "argument"),
    ("ws.atomic.inc(a, 0, 1)", None, "atomic.inc is not defined for float32", "unsigned integers"),
    ("ws.atomic.max(ws.local.array(1, int), 0, 1)", None, "local arrays", "assign"),
    ("ws.atomic.add(a, (0, 0), 1)", None, "1-d float32 array needs 1 index, not 2", "each axis"),
    ("ws.popc(a[i])", None, "must be an integer, not float32", "int()"),
    ("ws.vote_sync_intrinsic(-1, i, True)", None, "constant 0, 1, 2 or 3", "literal"),
    ("round(ndigits=1)", None, "round needs the argument 'x'", "round"),
    ("ws.shared.array(ws.blockDim.x, int)", None, "integer constants", "blockDim"),
    ("ws.local.array(-1, np.int32)", None, "extent of -1", "at least 1"),
    ("ws.local.array(4, 4)", None, "must be a dtype", "np.float32"),
    ("ws.shared.array(9000, float)", None, "72000 bytes; the limit is 49152", "smaller"),
    ("ws.atomic.add(ws.shared.array(1, 'int8'), 0, 1)", None, "not defined for int8", "16-bit"),
]


def refusal(kernel, *arguments):
    with pytest.raises(ws.CompileError) as error:
        kernel[1, 1](*arguments)
    return error.value


@pytest.mark.parametrize("decorate", [ws.jit, ws.cuda.jit], ids=["ws", "cuda"])
@pytest.mark.parametrize(
    ("statement", "culprit", "problem", "remedy"), CASES, ids=[case[0] for case in CASES]
)
def test_refusal(decorate, statement, culprit, problem, remedy):
    source = f"def kernel(a):\n    i = ws.grid(1)\n    {statement}"
    function = define(source, plain=lambda x: x, table=np.zeros(3), huge=np.broadcast_to(0, 2**40))
    error = refusal(decorate(function), np.zeros(4, np.float32))
    said, where, quoted, carets, advised = str(error).splitlines()
    assert re.search(problem, said)
    assert where == f'  File "{function.__code__.co_filename}", line 3, in kernel'
    assert (error.filename, error.lineno) == (function.__code__.co_filename, 3)
    assert quoted == f"    {statement}"
    assert quoted[carets.index("^") : len(carets)] == (culprit or statement)
    assert re.search(remedy, advised)


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("a[0] = a[0] // 300", "300 does not fit uint8"),
        ("a[0] = a[0] ** -1", "negative power"),
        ("a[0] = a[0] if a[1] else -1", "cannot hold the -1"),
        ("a[0] = (a[0] > 1) - (a[0] > 2)", "- is not defined for bool and bool"),
    ],
)
def test_refusals_of_jax_rules_alone(statement, problem):
    function, a = define(f"def kernel(a):\n    {statement}"), np.ones(2, np.uint8)
    ws.cuda.jit(function)[1, 1](a)
    error = refusal(ws.jit(function), a)
    assert problem in str(error)
    assert error.lineno == 2


def test_an_error_in_a_device_function_shows_the_call_chain():
    inner = ws.jit(define("def inner(x):\n    return x[0]", "inner"))
    outer = ws.jit(define("def outer(x):\n    pass\n    return inner(x)", "outer", inner=inner))
    error = refusal(ws.jit(define("def kernel(x):\n    outer(x)", outer=outer)), 1)
    assert re.findall(r"line \d+, in \w+", str(error)) == [
        "line 2, in kernel",
        "line 3, in outer",
        "line 2, in inner",
    ]
    assert isinstance(error, TypeError)
    assert pickle.loads(pickle.dumps(error)).lineno == 2


@pytest.mark.parametrize(
    ("body", "problem", "line"),
    [
        ("return f(x - 1)", "recursion never ends", 6),
        ("if x: return f", "result of f is the device function f on one path and None", 2),
        ("y = 1\n    while x: y = (y, y)\n    return y", "'y' is int on one path and a tuple", 4),
    ],
)
def test_ill_formed_device_functions(body, problem, line):
    kernel = define(
        f"@ws.jit(device=True)\ndef f(x):\n    {body}\n@ws.jit\ndef kernel(x):\n    f(x)"
    )
    error = refusal(kernel, 1)
    assert problem in str(error)
    assert error.lineno == line


@pytest.mark.parametrize(
    "statement", ["a[0] = 1", "a[0] += 1", "ws.atomic.add(a, 0, 1)", "(a if b[0] else b)[0] = 1"]
)
def test_a_store_to_a_read_only_array_is_refused_before_anything_runs(statement):
    kernel = ws.jit(define(f"def kernel(a, b):\n    b[0] = 1\n    {statement}"))
    a, b = np.zeros(1), np.zeros(1)
    kernel[1, 1](a, b.copy())
    a.flags.writeable = False
    error = refusal(kernel, a, b)
    assert "that is read-only" in str(error)
    assert (error.lineno, b[0]) == (3, 0)


def test_shared_arrays_are_limited_together():
    kernel = define("""
        def kernel():
            ws.shared.array(4096, np.float64)[0] = 1
            ws.shared.array(4096, np.float64)[0] = 1
    """)
    error = refusal(ws.jit(kernel))
    assert "shared arrays take 65536 bytes; the limit is 49152" in str(error)
    assert error.lineno == 3


def test_exponential_inlining_is_refused():
    function = ws.jit(define("def f(x):\n    return x * x + 1", "f"))
    for _ in range(40):
        function = ws.jit(define("def f(x):\n    return g(g(x))", "f", g=function))
    error = refusal(ws.jit(define("def kernel(a):\n    a[0] = f(a[0])", f=function)), np.zeros(1))
    assert "exceeds 500000 operations" in str(error)


def test_deep_nesting_is_refused():
    function = define("def kernel(a):\n    a[0] = " + " + ".join(["a[0]"] * 1200))
    with pytest.raises(ws.CompileError, match=r"nested more than 1000 levels deep\n.*line 2"):
        ws.jit(function)


@pytest.mark.parametrize(
    ("growth", "repeats", "line"),
    [
        ("t = (t, t)", 40, 17),
        ("t = t + t", 40, 18),
        ("t = (*t, *t)", 40, 18),
        ("t = (t,)", 5000, 102),
        ("t = lambda x=t, y=t: 0", 40, 17),
        ("t = Pair(t, t)", 40, 17),
        ("t = gather(t, t)", 40, 17),
    ],
)
def test_tuples_that_grow_without_bound_are_refused(growth, repeats, line):
    source = "def kernel(a):\n    t = a[0], a[0]\n" + f"    {growth}\n" * repeats
    names = {"Pair": collections.namedtuple("Pair", "x y"), "gather": ws.jit(lambda *rest: rest)}
    error = refusal(ws.jit(define(source, **names)), np.zeros(1))
    assert "can hold 65536 values, nested 100 deep" in str(error)
    assert f"line {line}, in kernel" in str(error)


def test_a_chain_of_calls_that_is_too_deep_is_refused():
    function = ws.jit(lambda x: x)
    for _ in range(600):
        function = ws.jit(define("def f(x):\n    return g(x) + 1", "f", g=function))
    error = refusal(ws.jit(define("def kernel(a):\n    a[0] = f(a[0])", f=function)), np.zeros(1))
    assert "nested more than 1000 levels deep" in str(error)
    assert error.lineno == 2
