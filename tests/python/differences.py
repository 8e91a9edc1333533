"""Holds both derivatives of a launch against central differences of the kernel itself."""

import numpy as np

import warpsmith as ws


def reals_in(array):
    """Views of its floats."""
    if array.dtype.names:
        return [part for name in array.dtype.names for part in reals_in(array[name])]
    return {"f": [array], "c": [array.real, array.imag]}.get(array.dtype.kind, [])


def is_dual(value):
    return isinstance(value, np.ndarray) and bool(reals_in(value))


def flat(arrays):
    return np.concatenate([part.ravel() for x in arrays if x is not None for part in reals_in(x)])


def random_like(arguments, rng):
    found = [np.zeros_like(x) if is_dual(x) else None for x in arguments]
    for part in (part for x in found if x is not None for part in reals_in(x)):
        part[...] = rng.normal(size=part.shape)
    return found


def copies(values):
    return [x.copy() if isinstance(x, np.ndarray) else x for x in values]


def paired(arguments, shadows):
    return [x if dx is None else ws.dual(x, dx) for x, dx in zip(arguments, shadows, strict=True)]


def check_derivatives(kernel, config, *arguments, step=1e-6, tolerance=1e-5, seed=0):
    """Every array of floats is dual. Differences check `jvp`, and that checks `vjp`."""
    rng = np.random.default_rng(seed)
    tangents, cotangents = random_like(arguments, rng), random_like(arguments, rng)

    def results(distance):
        moved = copies(arguments)
        for x, dx in zip(moved, tangents, strict=True):
            for part, change in zip(reals_in(x), reals_in(dx), strict=True) if is_dual(x) else ():
                part += distance * change
        kernel[config](*moved)
        return flat(filter(is_dual, moved))

    expected = (results(step) - results(-step)) / (2 * step)
    scale = max(1, np.abs(expected).max())
    assert np.isfinite(expected).all()

    values, forwards = copies(arguments), copies(tangents)
    ws.jvp(kernel)[config](*paired(values, forwards))
    np.testing.assert_allclose(flat(filter(is_dual, values)), results(0), tolerance, tolerance)
    np.testing.assert_allclose(flat(forwards), expected, tolerance, tolerance * scale)

    values, backwards = copies(arguments), copies(cotangents)
    ws.vjp(kernel)[config](*paired(values, backwards))
    for before, after in zip(arguments, values, strict=True):
        np.testing.assert_array_equal(after, before)
    terms = flat(cotangents) * flat(forwards)
    found = flat(backwards) @ flat(tangents)
    assert abs(found - terms.sum()) <= tolerance * 1e-3 * np.abs(terms).sum(), (found, terms.sum())
