"""Print the best rates that OpenBLAS reaches with a thread on each core, as JSON."""

import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from bench.measure import cores

PANEL_ROWS = 65_536
TRIALS = 7


def best_rate(amount: float, prepare: Callable[[], Callable[[], object]]) -> float:
    """Return the highest total rate when each core does work of this amount on its own data."""
    tasks = [prepare() for _ in range(cores())]
    seconds = []
    with threadpool_limits(1), ThreadPoolExecutor(cores()) as executor:
        for _ in range(TRIALS):
            start = time.perf_counter()
            for future in [executor.submit(task) for task in tasks]:
                future.result()
            seconds.append(time.perf_counter() - start)
    return amount * cores() / min(seconds)


def multiply_adds(size: int = 1024) -> float:
    def prepare() -> Callable[[], object]:
        a, b, out = (np.ones((size, size)) for _ in range(3))
        return lambda: np.matmul(a, b, out=out)

    return best_rate(size**3, prepare)


def read_bytes(size: int) -> float:
    passes = max(1, 2**30 // size)

    def prepare() -> Callable[[], object]:
        # One call makes all the passes, over views of the same two halves.
        x, y = (np.broadcast_to(np.ones(size // 16), (passes, size // 16)) for _ in range(2))
        return lambda: np.vecdot(x, y)

    return best_rate(passes * size, prepare)


if __name__ == "__main__":
    rates = {
        "blas_kernels": threadpool_info()[0].get("architecture", "unknown"),
        "multiply_adds": multiply_adds(),
        "memory_bytes": read_bytes(2**29),
        "cache_bytes": {width: read_bytes(8 * width * PANEL_ROWS) for width in (1, 2, 4, 8)},
    }
    print(json.dumps(rates))
