"""Lennard-Jones forces in a periodic box, in float64: each thread walks a neighbour list."""

import numpy as np

from warpsmith import cuda

SIDE = 40
ATOMS, CAPACITY = SIZES = SIDE**3, 96
SPACING, CUTOFF, SKIN = 1.1, 2.5, 0.3
BLOCK = 128
TOLERANCE = 1e-8


@cuda.jit(device=True)
def nearest_image(d, box):
    if d > 0.5 * box:
        d -= box
    elif d < -0.5 * box:
        d += box
    return d


@cuda.jit
def lennard_jones(positions, neighbours, counts, box, cutoff, forces):
    i = cuda.grid(1)
    if i >= positions.shape[0]:
        return
    x, y, z = positions[i, 0], positions[i, 1], positions[i, 2]
    fx = fy = fz = 0.0
    for k in range(counts[i]):
        j = neighbours[i, k]
        dx = nearest_image(x - positions[j, 0], box)
        dy = nearest_image(y - positions[j, 1], box)
        dz = nearest_image(z - positions[j, 2], box)
        r2 = dx * dx + dy * dy + dz * dz
        if r2 < cutoff * cutoff:
            inverse2 = 1.0 / r2
            inverse6 = inverse2**3
            f = 48.0 * inverse2 * inverse6 * (inverse6 - 0.5)
            fx += f * dx
            fy += f * dy
            fz += f * dz
    forces[i, 0] = fx
    forces[i, 1] = fy
    forces[i, 2] = fz


def separations(positions, others, box):
    d = positions - positions[others]
    d -= box * np.rint(d / box)
    return d, np.einsum("ij,ij->i", d, d)


def arguments(rng):
    box = np.float64(SIDE * SPACING)
    sites = np.indices((SIDE,) * 3).reshape(3, -1).T
    positions = (SPACING * sites + rng.uniform(-0.12, 0.12, sites.shape)) % box
    atoms = np.arange(ATOMS).reshape(SIDE, SIDE, SIDE)
    neighbours, counts = np.zeros((ATOMS, CAPACITY), np.int32), np.zeros(ATOMS, np.int32)
    # Atoms stay near their sites, so those three sites apart are out of reach.
    for shift in np.indices((5, 5, 5)).reshape(3, -1).T - 2:
        others = np.roll(atoms, -shift, (0, 1, 2)).ravel()
        _, r2 = separations(positions, others, box)
        (near,) = np.nonzero((r2 > 0) & (r2 < (CUTOFF + SKIN) ** 2))
        neighbours[near, counts[near]] = others[near]
        counts[near] += 1
    return positions, neighbours, counts, box, np.float64(CUTOFF), np.zeros((ATOMS, 3))


def launch(positions, neighbours, counts, box, cutoff, forces):
    lennard_jones[-(-ATOMS // BLOCK), BLOCK](positions, neighbours, counts, box, cutoff, forces)


def reference(positions, neighbours, counts, box, cutoff, forces):
    total = np.zeros_like(forces)
    for k in range(counts.max()):
        d, r2 = separations(positions, neighbours[:, k], box)
        r2 = np.where((k < counts) & (r2 < cutoff**2), r2, np.inf)
        total += d * (48 * r2**-7 - 24 * r2**-4)[:, None]
    return total
