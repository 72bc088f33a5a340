"""The threshold graph by FAISS's exact range search, and the vectors to try it on."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from bench.measure import cores
from bench.peers.pairs import Keys, Peer, Rows, first_rows, parser
from bench.peers.tuning import Json

CLUSTERS = 100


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


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--write", type=int, nargs=2, metavar=("N", "D"), help="make the file")
    args = flags.parse_args()
    if args.write:
        print(json.dumps(write(args.vectors, *args.write)))
        return
    candidates = [
        {"strip": strip, "tile": tile, "pool": pool}
        for strip, tile in ((256, 1024), (512, 512), (512, 4096), (1024, 1024), (1024, 4096))
        for pool in (True, False)
    ]
    Peer(f"FAISS {faiss.__version__}", close_pairs, np.asarray, candidates, first_rows).run(args)


if __name__ == "__main__":
    main()
