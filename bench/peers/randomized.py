"""Embed a graph by scikit-learn's randomized_svd, and measure the residual that it reaches."""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import sklearn
from sklearn.utils.extmath import randomized_svd

from bench.measure import cores
from bench.peers import graphs
from bench.peers.eigenpairs import row_strips


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dim", type=int, required=True)
    args = parser.parse_args()

    # float32 halves the traffic of its products, and is far finer than its residual.
    a = graphs.load(args.folder).astype(np.float32)
    start = time.perf_counter()
    left, singular, right = randomized_svd(a, args.dim, random_state=1)
    seconds = time.perf_counter() - start

    # Aᵀu = σv holds by construction, so Av − σu is the whole residual.
    vectors = np.ascontiguousarray(right.T, np.float64)
    with ThreadPoolExecutor(cores()) as executor:
        strips = row_strips(graphs.load(args.folder), cores())
        products = np.concatenate(list(executor.map(lambda strip: strip @ vectors, strips)))
    residuals = np.linalg.norm(products - left * singular, axis=0)
    # float32 sums over a hub's row can put σ above the true value, so uᵀAv stands for it.
    lengths = np.linalg.norm(left.astype(np.float64), axis=0) * np.linalg.norm(vectors, axis=0)
    result = {
        "singular_values": ((left * products).sum(axis=0) / lengths).tolist(),
        "residuals": residuals.tolist(),
        "timings": {"solve_seconds": seconds},
        "version": sklearn.__version__,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
