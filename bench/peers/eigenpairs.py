"""The top eigenpairs of the centered adjacency matrix by SciPy's eigsh (ARPACK)."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, eigsh
from threadpoolctl import threadpool_limits

type Vector = NDArray[np.float64]


def top_eigenvalues(
    a: csr_array,
    p: float,
    k: int,
    tol: float,
    ncv: int,
    product_threads: int,
    blas_threads: int,
    both: bool = False,
) -> list[float]:
    """Return the k largest eigenvalues of A − p(J − I), descending, and the k smallest if both.

    It computes the vectors too.
    """
    n = a.shape[0]
    first, *rest = row_strips(a, product_threads)

    with threadpool_limits(blas_threads), ThreadPoolExecutor(product_threads) as executor:
        # SciPy's sparse product uses one core but releases the GIL, so strips can run together.
        def centered(v: Vector) -> Vector:
            others = [executor.submit(strip.dot, v) for strip in rest]
            product: Vector = np.concatenate([first @ v, *(other.result() for other in others)])
            if p:
                product += p * (v - v.sum())
            return product

        operator = LinearOperator((n, n), matvec=centered, dtype=np.float64)
        start = np.random.default_rng(1).standard_normal(n)
        which: Literal["BE", "LA"] = "BE" if both else "LA"
        values, _ = eigsh(operator, k=k + k * both, which=which, tol=tol, ncv=min(ncv, n), v0=start)
    return sorted(map(float, values), reverse=True)


def row_strips(a: csr_array, count: int) -> list[csr_array]:
    """Split a into strips of rows that share its memory."""
    n = a.shape[0]
    strips = []
    for top, bottom in pairwise(n * i // count for i in range(count + 1)):
        entries = slice(a.indptr[top], a.indptr[bottom])
        # The constructor would copy a view of less than half an array.
        strip = csr_array((bottom - top, n), dtype=np.float64)
        strip.data, strip.indices = a.data[entries], a.indices[entries]
        strip.indptr = a.indptr[top : bottom + 1] - a.indptr[top]
        strips.append(strip)
    return strips
