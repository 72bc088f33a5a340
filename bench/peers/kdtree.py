"""The threshold graph of unit vectors by SciPy's k-d tree, as a CSR matrix."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy
from scipy.sparse import csr_array
from scipy.spatial import cKDTree

from bench.measure import cores
from bench.peers import join, pairs

TUNING_ROWS = 100_000


def build(x: pairs.Rows, threshold: float, leaf: int, balanced: bool, slices: int) -> csr_array:
    """Return the graph of the pairs within the distance at which unit vectors reach the threshold.

    A tree finds its pairs on one core, so the cores share overlapping slices of the sphere.
    """
    radius = math.sqrt(2 - 2 * threshold)
    height = x[:, 0].astype(np.float64)
    cuts = [-math.inf, *np.quantile(height, np.arange(1, slices) / slices), math.inf]

    def search(low: float, high: float) -> join.Pairs:
        members = np.flatnonzero((height >= low) & (height < high + radius)).astype(np.int32)
        tree = cKDTree(x[members], leafsize=leaf, balanced_tree=balanced)
        found = tree.query_pairs(radius, output_type="ndarray").T
        if slices == 1:
            return found.astype(np.int32)
        own = height[members] < high  # a pair belongs to the slice of its lower end
        return members[np.compress(own[found[0]] | own[found[1]], found, axis=1)]

    with ThreadPoolExecutor(cores()) as executor:
        found = np.concatenate(list(executor.map(search, cuts, cuts[1:])), axis=1)
    return join.adjacency(found, len(x))


def same_degree(x: pairs.Rows, threshold: float) -> tuple[pairs.Rows, float]:
    """Return fewer rows, and the threshold at which they have as many neighbours in d = 3."""
    few = x[:TUNING_ROWS]
    return few, 1 - (1 - threshold) * len(x) / len(few)


if __name__ == "__main__":
    candidates = [
        {"leaf": leaf, "balanced": balanced, "slices": slices}
        for leaf, balanced in ((8, False), (16, False), (16, True), (32, False))
        for slices in sorted({1, cores(), 8 * cores()})
    ]
    peer = pairs.Peer(f"SciPy {scipy.__version__}", build, join.keys, candidates, same_degree)
    peer.run(pairs.parser(__doc__).parse_args())
