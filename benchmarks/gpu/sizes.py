"""The workloads at sizes that fill a large GPU, and that its cache cannot hold."""

import dataclasses

import numpy as np

from workloads.cases import CASES, Case

# For 132 multiprocessors, which hold 270,336 threads. The CPU's sizes are 1.
MULTIPROCESSORS = 132
SCALES = {"matmul": 10, "mandelbrot": 10, "black_scholes": 8, "nbody": 66, "histogram": 2}
USUAL_SCALE = 4


def case_for(name: str, multiprocessors: int, scale: float) -> Case:
    scale *= SCALES.get(name, USUAL_SCALE) * multiprocessors / MULTIPROCESSORS
    rng = np.random.default_rng(0)
    if name != "nbody" or scale <= 1:
        return CASES[name](rng, scale)
    # The reference is quadratic. Copies that have no mass cost a kernel as much, and pull nothing.
    case, copies = CASES[name](rng, 1), round(scale)
    bodies = np.tile(case.inputs[0], (copies, 1))
    bodies[len(case.expected) :, 3] = 0
    return dataclasses.replace(
        case,
        inputs=(bodies, *case.inputs[1:]),
        expected=np.tile(case.expected, (copies, 1)),
        grid=(case.grid[0] * copies,),
        extents=(len(bodies),),
    )
