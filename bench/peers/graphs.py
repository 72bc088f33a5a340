"""Write an unweighted symmetric matrix to a folder, for geospec and for its peers.

geospec reads graph.npz. The peers map `offsets` (int64) and `columns` (int32), which are raw.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, save_npz

type Indices = NDArray[np.int32]


def symmetric(i: Indices, j: Indices, n: int) -> csr_array:
    """Return the graph with these edges, less loops and repeats."""
    i, j = i[i != j], j[i != j]
    half = coo_array((np.ones(len(i), np.bool_), (i, j)), shape=(n, n)).tocsr()
    return csr_array(half + half.T)


def grid(n: int) -> csr_array:
    side = round(n**0.5)
    at = np.arange(side * side, dtype=np.int32).reshape(side, side)
    i = np.concatenate([at[:-1].ravel(), at[:, :-1].ravel()])
    j = np.concatenate([at[1:].ravel(), at[:, 1:].ravel()])
    return symmetric(i, j, side * side)


def power_law(n: int, degree: float) -> csr_array:
    """Return a Chung–Lu graph whose degrees have the exponent 2.5, in random order."""
    rng = np.random.default_rng(1)
    order = rng.permutation(n).astype(np.int32)
    # The vertex of rank r is drawn with a probability proportional to r^(−2/3).
    i, j = (order[(n * rng.random(round(n * degree / 2)) ** 3).astype(np.int32)] for _ in range(2))
    return symmetric(i, j, n)


def save(folder: Path, offsets: NDArray[np.integer], columns: NDArray[np.integer]) -> None:
    offsets.astype(np.int64, copy=False).tofile(folder / "offsets")
    columns.astype(np.int32, copy=False).tofile(folder / "columns")
    print(json.dumps({"vertices": len(offsets) - 1, "edges": len(columns) // 2}))


def load(folder: Path, first: int = 0, end: int | None = None) -> csr_array:
    """Return some rows, with float64 values so that products convert nothing."""
    n = vertices(folder)
    offsets = np.fromfile(folder / "offsets", np.int64)[first : (n if end is None else end) + 1]
    count = int(offsets[-1] - offsets[0])
    columns = np.fromfile(folder / "columns", np.int32, count, offset=4 * int(offsets[0]))
    starts = (offsets - offsets[0]).astype(np.int32)
    return csr_array((np.ones(count), columns, starts), shape=(len(offsets) - 1, n))


def vertices(folder: Path) -> int:
    return (folder / "offsets").stat().st_size // 8 - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "kind", choices=["grid", "power-law", "written"], help="written: by geospec"
    )
    parser.add_argument("--n", type=int)
    parser.add_argument("--degree", type=float)
    args = parser.parse_args()

    if args.kind == "written":
        with np.load(args.folder / "graph.npz") as arrays:
            save(args.folder, arrays["indptr"], arrays["indices"])
        return
    a = grid(args.n) if args.kind == "grid" else power_law(args.n, args.degree)
    a.sort_indices()
    args.folder.mkdir()
    save_npz(args.folder / "graph.npz", a, compressed=False)
    save(args.folder, a.indptr, a.indices)


if __name__ == "__main__":
    main()
