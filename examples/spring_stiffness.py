"""Recovers the stiffness of a hanging chain's springs from where it is after 200 steps.

Usage: spring_stiffness.py [PICTURE], which shows the loss at each try, on a logarithmic scale.
"""

import sys
from pathlib import Path

import numpy as np

import warpsmith as ws
from picture import write_png

MASSES, STEPS, DT, REST = 16, 200, 0.002, 0.1
TRUE_STIFFNESS = 400.0


@ws.jit
def step(x, v, stiffness):
    i = ws.threadIdx.x
    force = ws.vector(0.0, -9.8) - 2 * v[i]
    for j in (i - 1, i + 1):
        if 0 <= j < len(x):
            gap = x[j] - x[i]
            force += stiffness[0] * (1 - REST / ws.norm(gap)) * gap
    ws.syncthreads()
    # The first mass is the hook.
    if i > 0:
        v[i] += DT * force
        x[i] += DT * v[i]


@ws.jit
def add_distances(x, target, loss):
    gap = x[ws.threadIdx.x] - target[ws.threadIdx.x]
    ws.atomic.add(loss, 0, ws.dot(gap, gap))


def simulate(stiffness):
    x = ws.as_vectors(np.outer(np.arange(MASSES), [1.2 * REST, 0]))
    v = ws.as_vectors(np.zeros((MASSES, 2)))
    for _ in range(STEPS):
        step[1, MASSES](x, v, stiffness)
    return x


def plot(path, losses, width=480, height=240):
    logs = np.interp(np.linspace(0, len(losses) - 1, width), range(len(losses)), np.log(losses))
    rows = 10 + (logs.max() - logs) / np.ptp(logs) * (height - 20)
    is_below = np.arange(height)[:, None] > rows
    write_png(path, np.where(is_below[..., None], [40, 90, 200], 255).astype(np.uint8))


def main():
    target, stiffness, losses = simulate(np.array([TRUE_STIFFNESS])), np.array([150.0]), []
    for attempt in range(12):
        loss = np.zeros(1)
        with ws.Tape() as tape:
            add_distances[1, MASSES](simulate(stiffness), target, loss)
        print(f"{attempt:2}: stiffness {stiffness[0]:8.3f}, loss {loss[0]:.2e}")
        losses.append(loss[0])
        # The least loss is zero, so this is Newton's step towards that.
        stiffness = stiffness - 1.5 * loss / tape.gradient(loss, stiffness)
    assert abs(stiffness[0] - TRUE_STIFFNESS) < 0.01
    path = Path(sys.argv[1] if len(sys.argv) > 1 else "loss.png")
    plot(path, losses)
    print(f"Found {stiffness[0]:.2f}, and wrote {path}")


if __name__ == "__main__":
    main()
