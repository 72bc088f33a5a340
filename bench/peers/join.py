"""The threshold graph by tiled float32 matrix products in NumPy."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from threadpoolctl import threadpool_limits

from bench.measure import cores
from bench.peers.pairs import Keys, Peer, Rows, first_rows, keys_of, parser

type Pairs = NDArray[np.int32]  # shape (2, edges), the smaller vertex first

TILINGS = [
    {"tile": tile, "pool": pool}
    for tile in (256, 512, 768, 1024, 2048, 4096)
    for pool in (True, False)
]


def close_pairs(x: Rows, threshold: float, tile: int, pool: bool) -> Pairs:
    """Return the pairs whose float32 dot product reaches the threshold.

    The cores work either as a pool over strips of tiles, or as BLAS threads within a tile.
    """

    def strip(top: int) -> Pairs:
        rows = x[top : top + tile]
        products = np.empty(tile * tile, np.float32)
        found = []
        for left in range(top, len(x), tile):
            columns = x[left : left + tile]
            flat = products[: len(rows) * len(columns)]
            np.matmul(rows, columns.T, out=flat.reshape(len(rows), len(columns)))
            # On a flat mask, nonzero is several times faster than on a matrix.
            i, j = np.divmod(np.flatnonzero(flat >= threshold).astype(np.int32), len(columns))
            pairs = np.array([i + top, j + left])
            found.append(pairs[:, i < j] if left == top else pairs)
        return np.concatenate(found, axis=1)

    workers, blas_threads = (cores(), 1) if pool else (1, cores())
    with threadpool_limits(blas_threads), ThreadPoolExecutor(workers) as executor:
        return np.concatenate(list(executor.map(strip, range(0, len(x), tile))), axis=1)


def exact_pairs(x: Rows, threshold: float, tile: int, pool: bool) -> tuple[Pairs, int]:
    """Return the pairs whose float64 dot product reaches the threshold, and the number of ties.

    A tie is a pair so near the threshold that float32 may put it on either side.
    """
    # Rounding moves a dot product by at most d·2⁻²⁴‖x‖‖y‖, and the threshold by 2⁻²⁴ of itself.
    margin = (x.shape[1] + 2) * 2.0**-24 * float(np.square(x).sum(axis=1).max())
    pairs = close_pairs(x, threshold - 2 * margin, tile, pool)
    chunks = np.array_split(pairs, 1 + pairs.shape[1] // 10_000, axis=1)
    dots = np.concatenate([np.vecdot(x[i], x[j], dtype=np.float64) for i, j in chunks])
    return pairs[:, dots >= threshold], int(np.count_nonzero(abs(dots - threshold) <= margin))


def adjacency(pairs: Pairs, n: int) -> csr_array:
    """Return the symmetric matrix, with float64 values so that products convert nothing."""
    i, j = pairs
    # With the lower triangle first, each row's columns arrive in order and need no sorting.
    entries = (np.concatenate([j, i]), np.concatenate([i, j]))
    pattern = coo_array((np.ones(2 * len(i), np.int8), entries), shape=(n, n)).tocsr()
    del entries
    return csr_array((np.ones(pattern.nnz), pattern.indices, pattern.indptr), shape=(n, n))


def build(x: Rows, threshold: float, tile: int, pool: bool) -> csr_array:
    return adjacency(close_pairs(x, threshold, tile, pool), len(x))


def keys(a: csr_array) -> Keys:
    return keys_of(a.indptr, a.indices)


if __name__ == "__main__":
    peer = Peer(f"NumPy {np.__version__}", build, keys, TILINGS, first_rows)
    peer.run(parser(__doc__).parse_args())
