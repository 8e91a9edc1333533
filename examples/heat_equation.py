"""Heat spreads from two hot spots through a plate with a cold rim. Draws the result."""

import sys
from pathlib import Path

import numpy as np

import warpsmith as ws
from picture import write_png

HEIGHT, WIDTH, STEPS = 360, 640, 6000
RATE = 0.24  # Above a quarter, the scheme is unstable.
BLOCK = 32, 8


@ws.jit
def diffuse(now, heaters, later):
    x, y = ws.grid(2)
    height, width = now.shape
    if 0 < x < width - 1 and 0 < y < height - 1:
        around = now[y - 1, x] + now[y + 1, x] + now[y, x - 1] + now[y, x + 1]
        later[y, x] = max(heaters[y, x], now[y, x] + RATE * (around - 4 * now[y, x]))


def simulate(heaters: np.ndarray, steps: int) -> np.ndarray:
    now, later, fixed = (ws.to_device(heaters) for _ in range(3))
    step = diffuse[(-(-WIDTH // BLOCK[0]), -(-HEIGHT // BLOCK[1])), BLOCK]
    for _ in range(steps):
        step(now, fixed, later)
        now, later = later, now
    return now.copy_to_host()


def simulate_in_numpy(heaters: np.ndarray, steps: int) -> np.ndarray:
    u = heaters.copy()
    for _ in range(steps):
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        u[1:-1, 1:-1] += RATE * (around - 4 * u[1:-1, 1:-1])
        u = np.maximum(u, heaters)
    return u


def main(path: Path) -> None:
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    disc, bar = np.hypot(x - 200, y - 150) < 30, (abs(x - 430) < 8) & (abs(y - 200) < 90)
    heaters = (disc + 0.7 * bar).astype(np.float32)
    np.testing.assert_allclose(simulate(heaters, 50), simulate_in_numpy(heaters, 50), atol=1e-5)

    glow = 3 * np.sqrt(simulate(heaters, STEPS))[..., None] - [0, 1, 2]
    write_png(path, (255 * glow.clip(0, 1)).astype(np.uint8))
    print(f"Wrote {path.resolve()}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "heat.png"))
