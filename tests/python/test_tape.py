"""Gradients through many launches."""

import numpy as np
import pytest

import warpsmith as ws


@ws.jit
def multiply(a, b):
    i = ws.grid(1)
    if i < a.size:
        a[i] *= b[i]


@ws.jit
def add_squares(a, total):
    ws.atomic.add(total, 0, a[ws.grid(1)] ** 2)


def test_updates_in_place(place):
    x, rate, loss = map(ws.to_device, (np.array([1.0, 2]), np.array([3.0, 0.5]), np.zeros(1)))
    with ws.Tape() as tape:
        for _ in range(3):
            multiply[1, 32](x, rate)
        add_squares[1, 2](x, loss)
    rate[:] = 0
    for _ in range(2):
        dx, d_rate = tape.gradient(loss, [x, rate])
        assert np.asarray(dx).tolist() == [2 * 3**6, 4 * 0.5**6]
        assert np.asarray(d_rate).tolist() == [6 * 3**5, 24 * 0.5**5]
    assert np.asarray(x).tolist() == [27, 0.25]


def test_views_and_a_cotangent(place):
    grid = ws.to_device(np.array([[2.0, 3], [5, 7]]))
    with ws.Tape() as tape:
        multiply[1, 2](grid[0], grid[1])
        multiply[1, 2](grid[:, 1], grid[::-1, 0])
    # The column is now (b * d * c, d * a * c).
    gradient = tape.gradient(grid[:, 1], grid, cotangent=np.array([1.0, 10]))
    assert np.asarray(gradient).tolist() == [[350, 35], [21 + 140, 15 + 100]]


def test_tensors(torch):
    x, loss = torch.tensor([1.0, 2]), torch.zeros(1)
    with ws.Tape() as tape:
        add_squares[1, 2](x, loss)
    assert torch.from_dlpack(tape.gradient(loss, x)).tolist() == [2, 4]


def test_a_change_by_the_host_is_refused():
    x, rate = np.ones(4), np.ones(4)
    with ws.Tape():
        multiply[1, 4](x, rate)
        x[3] = 2
        with pytest.raises(RuntimeError, match="'a' of multiply has been changed since"):
            multiply[1, 4](x[2:], rate)


def test_what_cannot_be_asked():
    x, rate = np.ones(4), np.ones(4)
    with ws.Tape() as tape:
        multiply[1, 4](x, rate)
        with pytest.raises(RuntimeError, match="already recording"):
            ws.Tape().__enter__()
    with pytest.raises(ValueError, match="the loss has 4 elements"):
        tape.gradient(x, [rate])
    with pytest.raises(ValueError, match=r"array 1 .* was not used by any launch"):
        tape.gradient(x[:1], [rate, np.ones(4)])
