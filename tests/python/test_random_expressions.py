"""Random expressions have the same bits on every device as in NumPy.

Each seed gives 25. For a longer run:
WARPSMITH_TEST_SEEDS=0:2000 scripts/emulate gfx942 pytest tests/python/test_random_expressions.py
"""

import numpy as np
import pytest

import warpsmith as ws
from random_expressions import CASTS, DTYPES, SAMPLES, VARIABLES, Generator
from support import DEVICES, are_different, define, seeds

EXPRESSIONS_IN_A_KERNEL = 25


def results_of(expressions, inputs, threads):
    lines = [f"def kernel({', '.join(f'{t}_in, {t}_out' for t in DTYPES)}):", "i = ws.grid(1)"]
    lines += [f"{v}_{t} = {t}_in[{row}, i]" for t in DTYPES for row, v in enumerate(VARIABLES)]
    lines += [f"{e.values.dtype}_out[{row}, i] = {e.text}" for row, e in enumerate(expressions)]
    outputs = {t: np.zeros((len(expressions), SAMPLES), CASTS[t]) for t in DTYPES}
    kernel = ws.jit(define("\n    ".join(lines), **CASTS), fuse=False)
    kernel[SAMPLES // threads, threads](*(x[t] for t in DTYPES for x in (inputs, outputs)))
    return [outputs[e.values.dtype.name][row] for row, e in enumerate(expressions)]


def mistakes(expressions, inputs, threads):
    """Describes the smallest part of each wrong expression that is wrong by itself."""
    for expression, result in zip(
        expressions, results_of(expressions, inputs, threads), strict=True
    ):
        wrong = np.flatnonzero(are_different(result, expression.values))
        if wrong.size == 0:
            continue
        given = {
            f"{v}_{t}": inputs[t][row, wrong[0]].item()
            for t in DTYPES
            for row, v in enumerate(VARIABLES)
            if f"{v}_{t}" in expression.text
        }
        own = (
            f"{expression.text} at {given} is {result[wrong[0]]}, not {expression.values[wrong[0]]}"
        )
        yield (
            next(mistakes(expression.operands, inputs, threads), own)
            if expression.operands
            else own
        )


@pytest.mark.parametrize("device", DEVICES, indirect=True)
@pytest.mark.parametrize("seed", seeds(40))
def test_random_expressions(seed, device):
    generator = Generator(seed)
    expressions = [generator.expression() for _ in range(EXPRESSIONS_IN_A_KERNEL)]
    # In blocks of one thread every value is uniform, and AMD then uses its scalar instructions.
    found = list(mistakes(expressions, generator.inputs, 1 if seed % 4 == 0 else 64))
    assert not found, "\n".join(found)
