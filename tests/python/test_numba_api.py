"""The rest of numba.cuda: signatures, reductions, ufuncs, random states, and offline compiling."""

import pickle
import types

import numba
import numba.extending
import numpy as np
import pytest

import warpsmith as ws
from support import define
from warpsmith import cuda


@pytest.mark.parametrize("decorate", [ws.jit, cuda.jit], ids=["ws", "cuda"])
def test_a_signature_converts_numbers_and_refuses_the_rest(device, decorate):
    @decorate("int8(f8)", device=True)
    def narrowed(x):
        return x + 256

    @decorate(["void(f8[:], f4, i4)", "(f8[::1], f8, i4)"])
    def kernel(out, x, n):
        out[0] = x
        out[1] = narrowed(n)

    out = np.zeros(2)
    kernel[1, 1](out, 0.1, 2**32 + 5 - 256)
    assert out.tolist() == [0.1, 5]
    pickle.loads(pickle.dumps(kernel))[1, 1](out, np.float16(0.1), -250)
    assert out.tolist() == [np.float16(0.1), 6]
    for arguments in ((out.astype("f"), 1, 1), (out, 1, 1.5), (out, 1j, 1)):
        with pytest.raises(
            TypeError, match=r"(?s)kernel has no signature for .*It takes \(a 1-d float64"
        ):
            kernel[1, 1](*arguments)


def test_a_signature_compiles_and_freezes_names_at_once():
    settings, table, kernels = types.SimpleNamespace(), np.zeros(1), []
    for number in range(3):
        settings.offset = table[0] = number

        @cuda.jit(numba.void(numba.float64[:], numba.int32))
        def kernel(out, x):
            out[0] = x + number + 10 * settings.offset + 100 * table[0]  # noqa: B023

        kernels.append(kernel)
    out = np.zeros(1)
    kernels[1][1, 1](out, 1000)
    assert out[0] == 1111
    with pytest.raises(numba.TypingError, match="'typo' is not defined") as error:
        cuda.jit("void()")(define("def kernel():\n    typo"))
    again = pickle.loads(pickle.dumps(error.value))
    assert isinstance(again, ws.CompileError)
    assert again.lineno == 2


@pytest.mark.parametrize(
    "text", ["void(f4[:]", "void(nope)", "__import__('os').getcwd()", "f4(f4.dtype)", "f4[0]", "3"]
)
def test_a_signature_is_only_ever_types(text):
    with pytest.raises(TypeError, match=r"is no (type|signature)"):
        cuda.jit(text)


def test_numbas_objects_are_understood(jit):
    @numba.extending.register_jitable
    def helper(x):
        return numba.int8(x)

    @numba.njit
    def total(a):
        result = 0
        for i in numba.prange(len(a)):
            result += helper(a[i])
        return result

    pair = numba.types.UniTuple(numba.float32, 2)

    @jit
    def kernel(a, function):
        pairs = ws.local.array(1, pair)
        pairs[0] = total(a), function(a[:1])
        a[0], a[1] = pairs[0]

    a = np.array([257, 2])
    kernel[1, 1](a, total)
    assert a.tolist() == [3, 1]


def test_what_is_out_of_scope_is_refused_by_name():
    with pytest.raises(NotImplementedError, match="link= is not supported"):
        cuda.jit(link=["other.cu"])
    foreign = cuda.declare_device("f", "void()")
    with pytest.raises(ws.CompileError, match=r"foreign\(\)(.|\n)*foreign CUDA code. Write f in"):
        cuda.jit(lambda: foreign())[1, 1]()
    with pytest.raises(AttributeError, match=r"cuda\.cudaimpl.*compiler-extension API"):
        cuda.cudaimpl  # noqa: B018


def test_in_keeps_a_host_array(place):
    source, out = np.ones(1), np.zeros(1)
    cuda.jit(define("def kernel(a, out):\n    a[0] += 1\n    out[0] = a[0]"))[1, 1](
        cuda.In(source), cuda.Out(out)
    )
    assert (source[0], out[0]) == (1, 2)


@pytest.mark.parametrize("size", [1, 127, 129, 200_001])
def test_reduce(place, size):
    a = np.random.default_rng(size).integers(-1000, 1000, size, np.int32)
    assert cuda.reduce(lambda x, y: x + y)(a, init=5) == a.sum() + 5
    assert cuda.reduce(lambda x, y: max(x, y))(cuda.to_device(a)[::-1], init=-1000) == a.max()


def test_vectorize_and_guvectorize(place):
    hypot = cuda.vectorize(["f4(f4, f4)", "f8(f8, f8)"])(lambda x, y: (x * x + y * y) ** 0.5)
    x, y = np.arange(6, dtype="f").reshape(2, 1, 3), np.arange(4, dtype="f")[::-1, None]
    np.testing.assert_allclose(hypot(x, y), np.hypot(x, y), rtol=1e-6, strict=True)
    np.testing.assert_allclose(
        hypot(cuda.to_device(x), 2.0).copy_to_host(), np.hypot(x, 2), rtol=1e-6, strict=True
    )
    assert hypot(np.array([3]), np.array([4])).dtype == np.float64
    assert hypot(x[:0], y).shape == (0, 4, 3)
    with pytest.raises(TypeError, match=r"no signature for \(complex"):
        hypot(x * 1j, y)

    @cuda.guvectorize("void(f8[:, :], f8[:], f8, f8[:], f8[:])", "(m,n),(n),()->(m),()")
    def product(matrix, vector, scale, out, total):
        for i, row in enumerate(matrix):
            out[i] = 0
            for a, b in zip(row, vector):  # noqa: B905
                out[i] += scale * a * b
        total[0] = out.sum()

    matrices = np.arange(30.0).reshape(5, 2, 3)
    out, total = product(matrices, [1, 2, 3], np.arange(4)[:, None])
    np.testing.assert_array_equal(out, matrices @ [1, 2, 3] * np.arange(4)[:, None, None])
    np.testing.assert_array_equal(total, out.sum(2))
    with pytest.raises(ValueError, match="core axis n is both 3 and 2"):
        product(matrices, [1, 2], 1)


def test_xoroshiro_is_numbas_bit_for_bit(place):
    import numba.cuda.random as theirs

    names = ["uniform_float64", "uniform_float32", "normal_float64", "normal_float32"]
    expected_states = np.empty(5, theirs.xoroshiro128p_dtype)
    theirs.init_xoroshiro128p_states_cpu(expected_states, np.uint64(2**63 + 9), 2)
    states = cuda.random.create_xoroshiro128p_states(5, 2**63 + 9, 2)
    np.testing.assert_array_equal(states.copy_to_host(), expected_states)

    kernel, out = (
        cuda.jit(
            define("def kernel(draw, states, out):\n    out[ws.grid(1)] = draw(states, ws.grid(1))")
        ),
        np.zeros(5),
    )
    for name in names:
        kernel[1, 5](getattr(cuda.random, f"xoroshiro128p_{name}"), states, out)
        expected = [getattr(theirs, f"xoroshiro128p_{name}")(expected_states, i) for i in range(5)]
        np.testing.assert_allclose(out, expected, rtol=0 if "uniform" in name else 1e-6)


def test_compiling_from_a_signature():
    def axpy(a, x, y):
        return a * x + y

    ptx, result = cuda.compile(axpy, "(f4, f4, f4)", cc=(9, 0), abi_info={"abi_name": "mine"})
    assert result == numba.float32
    assert all(text in ptx for text in (".target sm_90", "func_retval0) mine(", "fma.rn.f32"))
    with pytest.raises(ValueError, match="cannot name a function"):
        cuda.compile(axpy, "(f4, f4, f4)", abi_info={"abi_name": "a(); .entry b"})

    kernel = cuda.jit(define("def kernel(a):\n    a[0] = 1"), max_registers=24)
    kernel[1, 1](np.zeros(2, "f"))
    assert ".maxnreg 24" in kernel.inspect_asm()[numba.float32[::1],]
    assert "define ptx_kernel void" in kernel.inspect_llvm("void(i1[:])")
    assert 0 < kernel.get_regs_per_thread("void(i1[:])") <= 24
