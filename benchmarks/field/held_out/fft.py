"""A radix-2 FFT of each row, in shared memory, with a thread for each butterfly."""

import numpy as np

from warpsmith import cuda

(ROWS,) = SIZES = (4096,)
BITS = 9
LENGTH = 1 << BITS
HALF = LENGTH // 2
TOLERANCE = 1e-3


@cuda.jit(device=True)
def reverse_bits(i):
    reverse = 0
    for _ in range(BITS):
        reverse = (reverse << 1) | (i & 1)
        i >>= 1
    return reverse


@cuda.jit
def fft(signals, twiddles, spectra):
    data = cuda.shared.array(LENGTH, np.complex64)
    row, t = cuda.blockIdx.x, cuda.threadIdx.x
    data[reverse_bits(t)] = signals[row, t]
    data[reverse_bits(t + HALF)] = signals[row, t + HALF]
    cuda.syncthreads()
    span = 1
    while span < LENGTH:
        k = t % span
        i = (t // span) * 2 * span + k
        even = data[i]
        odd = data[i + span] * twiddles[k * (HALF // span)]
        data[i] = even + odd
        data[i + span] = even - odd
        cuda.syncthreads()
        span *= 2
    spectra[row, t] = data[t]
    spectra[row, t + HALF] = data[t + HALF]


def arguments(rng):
    signals = rng.standard_normal((ROWS, 2 * LENGTH), np.float32).view(np.complex64)
    twiddles = np.exp(-2j * np.pi * np.arange(HALF) / LENGTH).astype(np.complex64)
    return signals, twiddles, np.zeros_like(signals)


def launch(signals, twiddles, spectra):
    fft[ROWS, HALF](signals, twiddles, spectra)


def reference(signals, twiddles, spectra):
    return np.fft.fft(signals)
