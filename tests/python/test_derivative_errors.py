"""What has no derivative is refused by line, and only when one is asked for."""

import numpy as np
import pytest

import warpsmith as ws
from support import define

REFUSED = [
    (
        [
            "while ws.atomic.cas(flags, 0, 0, 1) != 0:",
            "    pass",
            "out[0] += x[i]",
            "ws.threadfence()",
            "ws.atomic.exch(flags, 0, 0)",
        ],
        0,
        "a loop that waits for other threads",
    ),
    (["ws.atomic.max(out, 0, x[i])"], 0, "an atomic other than add and sub"),
    (["ws.atomic.exch(out, i, 0.0)"], 0, "an atomic other than add and sub"),
    (["old = ws.atomic.add(out, 0, x[i])", "x[i] = old"], 0, "the result of an atomic"),
    (
        ["bits = x[i].view(np.int64) >> 1", "out[i] = bits.view(np.float64)"],
        1,
        "made from the bits of another",
    ),
    (["out.view(np.int64)[i] = x.view(np.int64)[i]"], 0, "stored as an integer's bits"),
    (["either = x if i else table", "out[i] = either[0]"], 1, "either a constant or a dual one"),
]


def kernel_of(lines):
    head = "@ws.jit\ndef kernel(x, out, flags):\n    i = ws.grid(1)\n"
    return define(head + "".join(f"    {line}\n" for line in lines), table=np.ones(2))


def launch(derivative, x=None, out=None):
    x = np.ones(32) if x is None else x
    out = np.ones(32) if out is None else out
    derivative[1, 32](ws.dual(x, np.ones(32)), ws.dual(out, np.ones(32)), np.zeros(1, np.int32))


@pytest.mark.parametrize("mode", [ws.jvp, ws.vjp])
@pytest.mark.parametrize(("lines", "at", "message"), REFUSED)
def test_refusals(mode, lines, at, message):
    kernel = kernel_of(lines)
    kernel[1, 32](np.ones(32), np.ones(32), np.zeros(1, np.int32))
    with pytest.raises(ws.CompileError, match=message) as caught:
        launch(mode(kernel))
    assert caught.value.lineno == 4 + at


def test_a_ticket_has_a_derivative_only_forwards():
    kernel = kernel_of(["at = ws.atomic.add(flags, 0, 1)", "out[at] = x[i]"])
    launch(ws.jvp(kernel))
    with pytest.raises(ws.CompileError, match="differs between runs") as caught:
        launch(ws.vjp(kernel))
    assert caught.value.lineno == 4


def test_what_the_derivative_does_not_pass_through_is_not_refused():
    kernel = kernel_of(["ws.atomic.max(flags, 0, x[i].view(np.int64) >> 60)", "out[i] = 3 * x[i]"])
    ws.vjp(kernel)[1, 32](
        ws.dual(np.ones(32), dx := np.zeros(32)),
        ws.dual(np.ones(32), np.ones(32)),
        np.zeros(1, np.int32),
    )
    assert (dx == 3).all()


def test_lanes_that_meet_from_different_lines(place):
    lines = [
        "if i < 16:",
        "    out[i] = ws.shfl_xor_sync(-1, x[i], 16)",
        "else:",
        "    out[i] = ws.shfl_xor_sync(-1, 2 * x[i], 16)",
    ]
    with pytest.raises(RuntimeError, match=r"come from different lines(.|\n)*line 7"):
        launch(ws.vjp(ws.cuda.jit(kernel_of(lines))))


@pytest.mark.parametrize("mode", [ws.jvp, ws.vjp])
def test_overlap_with_a_written_argument(mode):
    kernel, both = kernel_of(["out[i] = x[i] ** 2"]), np.ones(64)
    launch(mode(kernel), both[::2], both[1::2])
    with pytest.raises(ws.LaunchError, match=r"'out' is written and overlaps 'x'(.|\n)*line 4"):
        launch(mode(kernel), both[:32], both[31:63])
    shadow = np.ones(32)
    with pytest.raises(
        ws.LaunchError, match="the shadow of 'out' is written and overlaps the shadow of 'x'"
    ):
        mode(kernel)[1, 32](ws.dual(np.ones(32), shadow), ws.dual(np.ones(32), shadow), None)


@pytest.mark.parametrize(
    ("x", "error", "message"),
    [
        (
            ws.dual(np.ones(32), np.ones(31)),
            ValueError,
            r"its shadow is a float64 array of shape \(31,\)",
        ),
        (ws.dual(np.ones(32), np.ones(32, "f")), ValueError, "its shadow is a float32 array"),
        (ws.dual(np.ones(32, int), np.ones(32, int)), TypeError, "must hold floats"),
        (ws.dual(np.ones(32), 1.0), TypeError, "must be an array, not float"),
        (ws.dual(np.ones(32), None), TypeError, "pass a constant without dual"),
        (ws.dual(np.ones(32), np.broadcast_to(0.0, 32)), ValueError, "is read-only"),
    ],
)
def test_bad_shadows(x, error, message):
    with pytest.raises(error, match=message):
        ws.vjp(kernel_of(["out[i] = x[i]"]))[1, 32](x, np.ones(32), None)


def test_a_rule_that_does_not_fit():
    @ws.jit(device=True)
    def product(x, y):
        return x * y

    product.derivative(lambda x, y: y)

    @ws.jit
    def kernel(x, out, flags):
        out[0] = product(x[0], x[1])

    kernel[1, 1](np.ones(2), np.ones(1), None)
    with pytest.raises(
        ws.CompileError, match=r"derivative of product gives float64(.|\n)*product\(x\[0\]"
    ):
        launch(ws.vjp(kernel))
