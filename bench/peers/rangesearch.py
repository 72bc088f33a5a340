"""The threshold graph by FAISS's exact range search, and the vectors to try it on."""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import faiss
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from bench.measure import cores
from bench.peers.tuning import Json, fastest

type Rows = NDArray[np.float32]
type Keys = NDArray[np.int64]  # i·n + j for each pair i < j

CLUSTERS = 100

# A tile takes the same time whatever the number of rows, so these many stand for all.
TUNING_ROWS = 12_288


def write(file: Path, n: int, d: int) -> Json:
    """Write unit vectors in clusters of unequal size and spread, in random order."""
    random = np.random.default_rng(1)
    cluster = random.choice(CLUSTERS, n, p=random.dirichlet(np.full(CLUSTERS, 4.0)))
    centres, spreads = random.standard_normal((CLUSTERS, d)), random.uniform(0.9, 1.1, CLUSTERS)
    x = centres[cluster] + spreads[cluster, None] * random.standard_normal((n, d))
    np.save(file, (x / np.linalg.norm(x, axis=1, keepdims=True)).astype(np.float32))
    return {"clusters": CLUSTERS}


def close_pairs(x: Rows, threshold: float, strip: int, tile: int, pool: bool) -> Keys:
    """Return the pairs whose float32 dot product exceeds the threshold.

    Each strip is an index that only its own and later rows search, which halves the work of
    searching all rows in all. The cores work as a pool over strips, or as threads within one.
    """
    faiss.cvar.distance_compute_blas_query_bs = tile
    faiss.cvar.distance_compute_blas_database_bs = strip
    workers, threads = (cores(), 1) if pool else (1, cores())

    def search(top: int) -> Keys:
        faiss.omp_set_num_threads(threads)  # OpenMP keeps this for each thread
        index = faiss.IndexFlatIP(x.shape[1])
        index.add(x[top : top + strip])
        limits, _, i = index.range_search(x[top:], threshold)
        j = np.repeat(np.arange(len(x) - top), np.diff(limits.astype(np.int64)))
        keys: Keys = ((i + top) * len(x) + j + top)[i < j]
        return keys

    with threadpool_limits(threads), ThreadPoolExecutor(workers) as executor:
        return np.concatenate(list(executor.map(search, range(0, len(x), strip))))


def tune(x: Rows, threshold: float) -> Json:
    sample = x[:TUNING_ROWS]
    settings = fastest(
        lambda **settings: close_pairs(sample, threshold, **settings),
        (
            {"strip": strip, "tile": tile, "pool": pool}
            for strip, tile in ((256, 1024), (512, 512), (512, 4096), (1024, 1024), (1024, 4096))
            for pool in (True, False)
        ),
    )
    return {"settings": settings, "seconds": timed(sample, threshold, settings)[1]}


def timed(x: Rows, threshold: float, settings: Json) -> tuple[Keys, float]:
    start = time.perf_counter()
    return close_pairs(x, threshold, **settings), time.perf_counter() - start


def check(x: Rows, threshold: float, found: Keys, graph: Path) -> Json:
    """Compare with geospec's graph.npz. float64 decides each pair on which the two differ."""
    n = len(x)
    with np.load(graph) as arrays:
        rows, columns = np.repeat(np.arange(n), np.diff(arrays["indptr"])), arrays["indices"]
    exact = (rows * n + columns)[rows < columns]
    differing = np.setxor1d(found, exact, assume_unique=True)
    i, j = np.divmod(differing, n)
    # A sampled threshold is some pair's own dot product, so the order of the sum matters.
    is_edge = np.cumsum(x[i].astype(np.float64) * x[j], axis=1)[:, -1] >= threshold
    wrong = np.count_nonzero(is_edge != np.isin(differing, exact))
    return {"differing": len(differing), "wrong_in_geospec": int(wrong)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path, help="an .npy file of float32 rows")
    parser.add_argument("--write", type=int, nargs=2, metavar=("N", "D"), help="make the file")
    parser.add_argument("--threshold", type=float)
    parser.add_argument("--settings", type=json.loads, help="without these, search for them")
    parser.add_argument("--graph", type=Path, help="geospec's answer")
    args = parser.parse_args()

    if args.write:
        result = write(args.vectors, *args.write)
    elif not args.settings:
        result = tune(np.load(args.vectors), args.threshold)
    else:
        x = np.load(args.vectors)
        found, seconds = timed(x, args.threshold, args.settings)
        result = check(x, args.threshold, found, args.graph)
        result["timings"] = {"graph_seconds": seconds}
    print(json.dumps(result | {"version": f"FAISS {faiss.__version__}"}))


if __name__ == "__main__":
    main()
