"""Times `vjp` on the current device, and holds its gradients against JAX's in float64."""

import argparse
import contextlib
import importlib
import statistics
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np

import warpsmith as ws

from .kernels import Case, cases, layer_norm_backward

COLUMNS = [
    "Kernel, ms",
    "`vjp` / kernel",
    "10 times the size",
    "Saved bytes a thread",
    "Error",
    "`vjp` / Warp's",
    "Warp's error",
]


def milliseconds(launch, rounds=7):
    launch()
    times = []
    for _ in range(rounds):
        ws.synchronize()
        start = time.perf_counter()
        launch()
        ws.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def error_of(gradients, case: Case, cotangent) -> float:
    """The worst, relative to the gradient's largest element."""
    inputs = case.arguments[:-1]
    floats = [at for at, x in enumerate(inputs) if x.dtype.kind == "f"]
    with jax.enable_x64():
        wide = [jnp.asarray(x, float if at in floats else None) for at, x in enumerate(inputs)]
        expected = jax.grad(lambda *x: (case.reference(jnp, *x) * cotangent).sum(), floats)(*wide)
        return max(
            float(
                np.nan_to_num(np.abs(np.asarray(a) - np.asarray(b)), nan=np.inf).max()
                / np.abs(b).max()
            )
            for a, b in zip(gradients, expected, strict=True)
        )


class Gradient:
    def __init__(self, case: Case) -> None:
        self.case, self.kernel = case, ws.vjp(case.kernel)
        self.cotangent = np.random.default_rng(1).standard_normal(case.arguments[-1].shape, "f")
        self.arrays = list(map(ws.to_device, case.arguments))
        self.shadows = [
            ws.to_device(np.zeros_like(x)) if x.dtype.kind == "f" else None for x in case.arguments
        ]
        self.shadows[-1].copy_to_device(self.cotangent)

    def __call__(self) -> None:
        # The products are guarded without branches, so zeros take as long as any cotangent.
        pairs = zip(self.arrays, self.shadows, strict=True)
        self.kernel[self.case.config](*(x if dx is None else ws.dual(x, dx) for x, dx in pairs))


def measure(name: str, size: int, has_warp: bool) -> list[float]:
    case = cases(size)[name]()
    gradient = Gradient(case)
    gradient()
    error = error_of([x for x in gradient.shadows[:-1] if x is not None], case, gradient.cotangent)
    forwards, backwards = (
        milliseconds(lambda: case.kernel[case.config](*gradient.arrays)),
        milliseconds(gradient),
    )
    growth = milliseconds(Gradient(cases(10 * size)[name]()), 3) / backwards
    row = [forwards, backwards / forwards, growth, gradient.kernel.saved_bytes, error]
    if name == "layer_norm":
        (x, gain, *_), (d_x, d_gain, d_bias, d_out) = gradient.arrays, gradient.shadows
        by_hand = milliseconds(
            lambda: layer_norm_backward[case.config](x, gain, d_out, d_x, d_gain, d_bias)
        )
        print(f"LayerNorm's `vjp` takes {backwards / by_hand:.2f} times a hand-written one.\n")
    if has_warp:
        with contextlib.redirect_stdout(sys.stderr):
            theirs = importlib.import_module("derivatives.in_warp").backward_of(
                name, case.arguments, gradient.cotangent
            )
            their_error = error_of(theirs(), case, gradient.cotangent)
            row += [backwards / milliseconds(theirs, 3), their_error]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m derivatives", description=__doc__)
    parser.add_argument("names", nargs="*", help="by default, all")
    parser.add_argument("--size", type=int, default=4)
    parser.add_argument("--without-warp", action="store_true")
    options = parser.parse_args()
    jax.config.update("jax_platforms", "cpu")
    has_warp = not options.without_warp and ws.get_current_device().kind == "cpu"
    rows = {name: measure(name, options.size, has_warp) for name in options.names or cases(1)}
    columns = COLUMNS if has_warp else COLUMNS[:-2]
    print(f"| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, row in rows.items():
        cells = (f"{x:.3g}" if isinstance(x, float) else str(x) for x in row)
        print(f"| `{name}` | {' | '.join(cells)} |")
    mean = statistics.geometric_mean(row[1] for row in rows.values())
    print(f"\n`vjp` takes {mean:.2f} times the kernel (geometric mean).")


if __name__ == "__main__":
    main()
