"""Times STUMPY's unmodified `gpu_stump` on Warpsmith, beside its `stump` and Numba's simulator."""

import os
import subprocess
import sys
import time

import numpy as np

WINDOW = 20
LARGE, SMALL = 20_000, 100


def timed(function, size: int) -> tuple[float, np.ndarray]:
    series = np.random.default_rng(0).normal(size=size)
    function(series[:SMALL], WINDOW)
    start = time.perf_counter()
    profile = function(series, WINDOW)
    return time.perf_counter() - start, profile


def main() -> None:
    is_simulated = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"
    simulator_environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    if not is_simulated:
        import warpsmith

        warpsmith.install_as_numba_cuda()
    import stumpy

    if is_simulated:
        print(timed(stumpy.gpu_stump, SMALL)[0])
        return
    for on_gpu, on_cpu in ((stumpy.gpu_stump, stumpy.stump), (stumpy.gpu_aamp, stumpy.aamp)):
        (ours, found), (theirs, expected) = timed(on_gpu, LARGE), timed(on_cpu, LARGE)
        np.testing.assert_allclose(
            found[:, 0].astype(float), expected[:, 0].astype(float), rtol=1e-8
        )
        np.testing.assert_array_equal(found[:, 1:], expected[:, 1:])
        print(f"{LARGE} points: {on_gpu.__name__} {ours:.2f} s, {on_cpu.__name__} {theirs:.2f} s")
    simulated = float(
        subprocess.check_output([sys.executable, __file__], env=simulator_environment)
    )
    ours = timed(stumpy.gpu_stump, SMALL)[0]
    print(f"{SMALL} points: gpu_stump {ours:.4f} s, simulated {simulated:.1f} s")


if __name__ == "__main__":
    main()
