"""Prices a European call by Monte Carlo on a Dask cluster.

Path i always gets element i of one random stream, so the paths do not depend on how many workers
there are. The kernel travels as source, and each worker compiles it for its own device.
"""

import argparse
import math

import numpy as np
from distributed import Client, LocalCluster

import warpsmith as ws

SPOT, STRIKE, RATE, VOLATILITY, YEARS = 100.0, 100.0, 0.05, 0.2, 1.0
BLOCKS, THREADS, PATHS_PER_TASK = 256, 256, 2**20
Total = ws.cub.BlockReduce[np.float64, THREADS]


@ws.jit
def sum_payoffs(key, first, end, total):
    drift, spread = (RATE - VOLATILITY**2 / 2) * YEARS, VOLATILITY * math.sqrt(YEARS)
    own = np.float64(0)
    for path in range(first + ws.grid(1), end, ws.gridsize(1)):
        own += max(SPOT * math.exp(drift + spread * ws.random.normal_at(key, path)) - STRIKE, 0)
    own = Total(ws.shared.array(1, Total.TempStorage)[0]).Sum(own)
    if ws.threadIdx.x == 0:
        ws.atomic.add(total, 0, own)


def task(first: int, end: int, seed: int) -> float:
    key, total = ws.to_device(ws.random.key(seed)), ws.to_device([0.0])
    sum_payoffs[BLOCKS, THREADS](key, np.int64(first), np.int64(end), total)
    return float(total[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scheduler", help="its address; by default, two local workers")
    parser.add_argument("--paths", type=int, default=2**25)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.paths < 1:
        parser.error("--paths must be at least 1")

    cluster = options.scheduler or LocalCluster(
        n_workers=2, threads_per_worker=1, dashboard_address=None
    )
    with Client(cluster) as client:
        firsts = range(0, options.paths, PATHS_PER_TASK)
        ends = [*firsts[1:], options.paths]
        total = sum(client.gather(client.map(task, firsts, ends, seed=options.seed)))
        if not options.scheduler:
            client.shutdown()
    print(f"Price {math.exp(-RATE * YEARS) * total / options.paths:.4f} from {options.paths} paths")


if __name__ == "__main__":
    main()
