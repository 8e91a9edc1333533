"""Kernels as PyTorch operators."""

import functools
import math

import pytest

import warpsmith as ws
from support import define


@ws.jit
def gate(x, y, sharpness: float, out):
    i = ws.grid(1)
    if i < out.size:
        out[i] = x[i] * math.tanh(sharpness * y[i])


@ws.jit
def gate_backward(x, y, sharpness, gradient, x_gradient, y_gradient):
    i = ws.grid(1)
    if i < gradient.size:
        t = math.tanh(sharpness * y[i])
        x_gradient[i] = gradient[i] * t
        y_gradient[i] = gradient[i] * x[i] * sharpness * (1 - t * t)


@functools.cache
def gate_operator():
    return ws.torch.custom_op("warpsmith_tests::gate", gate, backward=gate_backward, block=64)


@pytest.fixture
def inputs(torch):
    torch.manual_seed(0)
    return [torch.randn(70, dtype=torch.float64, requires_grad=True) for _ in range(2)]


def test_an_operator_passes_pytorchs_own_checks(torch, inputs):
    x, y = inputs
    torch.testing.assert_close(gate_operator()(x, y, 0.3), x * torch.tanh(0.3 * y))
    assert gate_operator()(x[:0], y[:0], 1.0).shape == (0,)
    assert torch.autograd.gradcheck(gate_operator(), (x, y.detach(), 0.3))
    assert set(torch.library.opcheck(gate_operator(), (x, y, 0.3)).values()) == {"SUCCESS"}


def test_it_compiles_into_one_graph_with_its_backward_kernel(torch, inputs):
    operator = gate_operator()
    compiled = torch.compile(lambda x, y: operator(x + 1, y, 0.3) * 2, fullgraph=True)
    x, y = inputs
    torch.testing.assert_close(compiled(x, y), 2 * (x + 1) * torch.tanh(0.3 * y))
    assert torch.autograd.gradcheck(compiled, (x, y), fast_mode=True)


def test_several_outputs_of_other_shapes(torch, place):
    @ws.jit
    def row_statistics(x, count: int, total, largest):
        row = ws.blockIdx.x
        total[row], largest[row] = x[row, 0] * count, max(x[row, 0], x[row, 1])

    operator = ws.torch.custom_op(
        f"warpsmith_tests::row_statistics_{place.kind}",
        row_statistics,
        outputs=2,
        out=lambda x, count: (x.new_empty(len(x)), x.new_empty(len(x), dtype=torch.int32)),
        grid=lambda x, count: len(x),
        block=1,
    )
    total, largest = operator(torch.tensor([[1.5, 5.0], [4.0, 2.0]]), 2)
    assert (total.tolist(), largest.tolist()) == ([3, 8], [5, 4])


def test_bad_operators(torch, place):
    vandal = ws.jit(define("def kernel(x, out):\n    x[0] = 1"))
    with pytest.raises(ws.CompileError, match=r"(?s)read-only.*line 2"):
        ws.torch.custom_op(f"warpsmith_tests::vandal_{place.kind}", vandal)(torch.zeros(1))
    with pytest.raises(TypeError, match="at least one tensor input"):
        ws.torch.custom_op("warpsmith_tests::none", vandal, outputs=2)
    with pytest.raises(TypeError, match="decorated with jit"):
        ws.torch.custom_op("warpsmith_tests::plain", gate.py_func)


@ws.jit
def raised(x, N: ws.constexpr, out, TILE: ws.constexpr = 1):
    for k in ws.unroll(range(TILE)):
        if (i := ws.grid(1) * TILE + k) < out.size:
            out[i] = x[i] ** N


@ws.jit
def raised_backward(x, N: ws.constexpr, gradient, x_gradient):
    if (i := ws.grid(1)) < x.size:
        x_gradient[i] = N * x[i] ** (N - 1) * gradient[i]


def test_constexpr_arguments_and_tuned_kernels(torch, inputs, place):
    def operator(name, kernel, **constants):
        name = f"warpsmith_tests::{name}_{place.kind}"
        return ws.torch.custom_op(name, kernel, backward=raised_backward, **constants)

    x = inputs[0]
    configs = [{"block": 32, "TILE": 1}, {"block": 8, "TILE": 3}]
    tuned = ws.autotune(raised, configs, lambda c, x, *_: -(-len(x) // (c["block"] * c["TILE"])))
    free, fixed = operator("free", raised), operator("fixed", tuned, N=3)
    compiled = torch.compile(lambda x: free(x, 2) + fixed(x), fullgraph=True, backend="aot_eager")
    for result in free(x, 2) + fixed(x), compiled(x):
        torch.testing.assert_close(result, x**2 + x**3)
        torch.testing.assert_close(torch.autograd.grad(result.sum(), x)[0], 2 * x + 3 * x**2)
    assert tuned.config in configs
