"""From latent rows to eigenpairs in NumPy and SciPy. It prints JSON shaped like geospec's.

Without --settings, it searches for the fastest settings, and solves the float64 graph as a
reference. With them, it makes one timed run on the float32 graph.
"""

import argparse
import json
import time
from typing import Any

import numpy as np
import scipy
from threadpoolctl import threadpool_info

from bench.measure import cores
from bench.peers import join
from bench.peers.eigenpairs import top_eigenvalues
from bench.peers.pairs import Rows
from bench.peers.tuning import Json, fastest

# A tile takes the same time whatever the number of rows, so these many stand for all.
TUNING_ROWS = 16_384


def tune(x: Rows, threshold: float, p: float, k: int, tol: float) -> Json:
    tiling = fastest(
        lambda **settings: join.close_pairs(x[:TUNING_ROWS], threshold, **settings),
        join.TILINGS,
    )
    pairs, ties = join.exact_pairs(x, threshold, **tiling)
    a = join.adjacency(pairs, len(x))

    # Idle BLAS threads spin and slow the sparse product down, so all cores for both may lose.
    # Threads change only the time of a step, which a loose tolerance shows sooner.
    threads = fastest(
        lambda **settings: top_eigenvalues(a, p, k, 0.5, 2 * k + 1, **settings),
        (
            {"product_threads": product, "blas_threads": blas}
            for product, blas in ((cores(), cores()), (cores(), 1), (1, cores()))
        ),
    )
    eigenvalues: list[float] = []

    def solve(**settings: Any) -> None:
        eigenvalues[:] = top_eigenvalues(a, p, k, tol, **settings)

    sizes = (int(factor * k) + 1 for factor in (1.25, 1.5, 2, 2.5, 3, 4))
    solver = fastest(solve, (threads | {"ncv": ncv} for ncv in sizes))

    blas = {f"{lib['internal_api']} {lib['version']}" for lib in threadpool_info()}
    return {
        "settings": {"join": tiling, "eigsh": solver},
        "versions": [f"NumPy {np.__version__}", f"SciPy {scipy.__version__}", *sorted(blas)],
        "graph": {"edges": pairs.shape[1], "ties": ties},
        "spectrum": {"eigenvalues": eigenvalues},
    }


def timed(x: Rows, threshold: float, p: float, k: int, tol: float, settings: Json) -> Json:
    start = time.perf_counter()
    a = join.adjacency(join.close_pairs(x, threshold, **settings["join"]), len(x))
    built = time.perf_counter()
    eigenvalues = top_eigenvalues(a, p, k, tol, **settings["eigsh"])
    solved = time.perf_counter()
    return {
        "graph": {"edges": a.nnz // 2},
        "spectrum": {"eigenvalues": eigenvalues},
        "timings": {"graph_seconds": built - start, "solve_seconds": solved - built},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("latent", help="an .npy file of float32 rows")
    parser.add_argument("--threshold", type=float, required=True)
    parser.add_argument("--p", type=float, required=True)
    parser.add_argument("--k", type=int, required=True)
    parser.add_argument("--tol", type=float, required=True)
    parser.add_argument("--settings", type=json.loads)
    args = parser.parse_args()

    problem = (np.load(args.latent), args.threshold, args.p, args.k, args.tol)
    print(json.dumps(timed(*problem, args.settings) if args.settings else tune(*problem)))


if __name__ == "__main__":
    main()
