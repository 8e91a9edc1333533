"""Monte Carlo pricing of an Asian call: a path for each thread, a block sum, and an atomic."""

import math

import numpy as np

from warpsmith import cuda

PATHS, STEPS = SIZES = 100_000, 50
BLOCK = 256
TWO_PI = np.float32(2 * math.pi)
UNIT = np.float32(2**-24)
TOLERANCE = 1e-4


@cuda.jit(device=True)
def next_uniform(state):
    state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
    return state, np.float32((state >> 8) + 1) * UNIT


@cuda.jit
def asian_option(seeds, spot, strike, drift, volatility, steps, mean):
    payoffs = cuda.shared.array(BLOCK, np.float32)
    path, t = cuda.grid(1), cuda.threadIdx.x
    payoffs[t] = 0
    if path < seeds.size:
        state = np.int64(seeds[path])
        price, total = spot, np.float32(0)
        for _ in range(steps):
            state, u = next_uniform(state)
            state, v = next_uniform(state)
            normal = math.sqrt(np.float32(-2) * math.log(u)) * math.cos(TWO_PI * v)
            price *= math.exp(drift + volatility * normal)
            total += price
        payoffs[t] = max(total / steps - strike, 0.0)
    cuda.syncthreads()
    stride = cuda.blockDim.x // 2
    while stride > 0:
        if t < stride:
            payoffs[t] += payoffs[t + stride]
        cuda.syncthreads()
        stride //= 2
    if t == 0:
        cuda.atomic.add(mean, 0, payoffs[0] / seeds.size)


def arguments(rng):
    rate, sigma, dt = 0.05, 0.3, 1 / STEPS
    terms = np.float32([100, 95, (rate - sigma**2 / 2) * dt, sigma * dt**0.5])
    return rng.integers(0, 2**32, PATHS, np.uint32), *terms, np.zeros(1)


def launch(seeds, spot, strike, drift, volatility, mean):
    asian_option[-(-PATHS // BLOCK), BLOCK](seeds, spot, strike, drift, volatility, STEPS, mean)


def reference(seeds, spot, strike, drift, volatility, mean):
    uniforms = np.empty((2 * STEPS, PATHS))
    for row in uniforms:
        seeds = seeds * np.uint32(1664525) + np.uint32(1013904223)
        row[:] = ((seeds >> 8) + 1) / 2**24
    normals = np.sqrt(-2 * np.log(uniforms[::2])) * np.cos(2 * np.pi * uniforms[1::2])
    prices = spot * np.exp(np.cumsum(drift + volatility * normals, axis=0))
    return np.maximum(prices.mean(axis=0) - strike, 0).mean(keepdims=True)
