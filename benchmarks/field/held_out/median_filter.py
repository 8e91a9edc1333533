"""A 3x3 median filter with clamped edges. Each thread sorts its window in a local array."""

import numpy as np

from warpsmith import cuda

HEIGHT, WIDTH = SIZES = 2160, 3840
BLOCK = 16, 16


@cuda.jit
def median_filter(image, out):
    x, y = cuda.grid(2)
    h, w = image.shape
    if x >= w or y >= h:
        return
    window = cuda.local.array(9, np.float32)
    count = 0
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            window[count] = image[min(max(y + dy, 0), h - 1), min(max(x + dx, 0), w - 1)]
            count += 1
    # Only the lower half has to be in order.
    for i in range(5):
        for j in range(i + 1, 9):
            if window[j] < window[i]:
                window[i], window[j] = window[j], window[i]
    out[y, x] = window[4]


def arguments(rng):
    image = rng.random((HEIGHT, WIDTH), np.float32)
    return image, np.zeros_like(image)


def launch(image, out):
    median_filter[(-(-WIDTH // BLOCK[0]), -(-HEIGHT // BLOCK[1])), BLOCK](image, out)


def reference(image, out):
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 1, "edge"), (3, 3))
    return np.array([np.sort(row.reshape(WIDTH, 9))[:, 4] for row in windows])
