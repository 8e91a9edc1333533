"""Kernels as PyTorch operators."""

import functools
import math

import pytest

import warpsmith as ws
from layers import LAYERS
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


@pytest.mark.parametrize("name", LAYERS)
def test_layers_need_no_backward(torch, place, name):
    layer = LAYERS[name]
    operator = ws.torch.custom_op(
        f"warpsmith_tests::{name}_{place.kind}",
        layer.kernel,
        out=lambda x, *_: x.new_empty(layer.shapes[-1]),
        grid=layer.grid,
        block=layer.block,
    )
    inputs = [torch.tensor(x, requires_grad=True) for x in layer.inputs()]
    assert torch.autograd.gradcheck(operator, inputs, nondet_tol=1e-12)
    compiled = torch.compile(lambda *x: operator(*x).sin(), fullgraph=True, backend="aot_eager")
    results = compiled(*inputs), operator(*inputs).sin()
    torch.testing.assert_close(*(torch.autograd.grad(x.sum(), inputs) for x in results))


def test_the_derivative_of_a_tuned_kernel(torch, inputs, place):
    tuned = ws.autotune(raised, [{"block": 8, "TILE": 3}], lambda c, x, *_: -(-len(x) // 24))
    operator = ws.torch.custom_op(f"warpsmith_tests::tuned_{place.kind}", tuned)
    x = inputs[0][::2]
    torch.testing.assert_close(torch.autograd.grad(operator(x, 3).sum(), x)[0], 3 * x**2)


def test_zeroed_outputs_dynamic_shared_memory_and_none(torch, inputs, place):
    @ws.jit
    def squares(x, weights, total):
        tile, t = ws.shared.array(0, x.dtype), ws.threadIdx.x
        tile[t] = x[t] if weights is None else x[t] * weights[t]
        ws.syncthreads()
        ws.atomic.add(total, 0, tile[-1 - t] ** 2)

    operator = ws.torch.custom_op(
        f"warpsmith_tests::squares_{place.kind}",
        squares,
        out=lambda x, _: x.new_empty(1),
        block=70,
        dynamic_shared_bytes=lambda x, _: x.nbytes,
        zero_outputs=True,
    )
    x, y = inputs
    torch.testing.assert_close(operator(x, None)[0], x @ x)
    assert torch.autograd.gradcheck(operator, (x, None), nondet_tol=1e-12)
    assert torch.autograd.gradcheck(operator, (x.detach(), y), nondet_tol=1e-12)


def test_a_backward_kernel_with_saved_outputs_and_a_short_grid(torch, place):
    @ws.jit
    def pool(x, out):
        out[ws.grid(1)] = math.exp(x[2 * ws.grid(1)])

    @ws.jit
    def backward(x, out, d_out, d_x):
        d_x[2 * ws.grid(1)] = out[ws.grid(1)] * d_out[ws.grid(1)]

    operator = ws.torch.custom_op(
        f"warpsmith_tests::pool_{place.kind}",
        pool,
        out=lambda x: x.new_empty(2),
        block=2,
        backward=backward,
        save_outputs=True,
    )
    x = torch.ones(4, requires_grad=True)
    with pytest.warns(UserWarning, match="gets 2 threads.*has 4 elements. Give backward_grid"):
        operator(x).sum().backward()
    assert x.grad.tolist() == pytest.approx([math.e, 0] * 2)


def test_mutation(torch, place):
    @ws.jit
    def descend(weights, gradient, rate: float):
        if (i := ws.grid(1)) < weights.size:
            weights[i] -= rate * gradient[i]

    operator = ws.torch.custom_op(
        f"warpsmith_tests::descend_{place.kind}", descend, outputs=0, mutates_args=["weights"]
    )
    weights = torch.ones(3, requires_grad=True)
    with torch.no_grad():
        operator(weights, torch.ones(3), 0.25)
        torch.compile(lambda w: operator(w, w * 2, 0.25), fullgraph=True, backend="aot_eager")(
            weights
        )
    assert weights.tolist() == [0.375] * 3
    with pytest.raises(RuntimeError, match="autograd cannot follow"):
        operator(weights, torch.ones(3), 0.25)


def test_plain_launches_under_compile_and_autograd(torch):
    def plain(x):
        out = torch.empty_like(x)
        raised[1, 32](x, 2, out)
        return out + 1

    assert torch.compile(plain, backend="eager")(torch.full((4,), 3.0)).tolist() == [10] * 4
    saved = torch.ones(2, requires_grad=True)
    loss = (saved * saved).sum()
    raised[1, 2](saved, 2, torch.empty(2))
    loss.backward(retain_graph=True)
    raised[1, 2](torch.ones(2), 2, saved)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()
