"""Solve a `problem.Problem` by SciPy's eigsh, or tune it."""

import json
from functools import partial

import scipy

from bench.measure import cores
from bench.peers import graphs
from bench.peers.eigenpairs import top_eigenvalues
from bench.peers.problem import parse, timed
from bench.peers.tuning import fastest


def main() -> None:
    problem = parse()
    # eigsh's tolerance is relative to each eigenvalue.
    tol = problem.residual / problem.least
    a = graphs.load(problem.folder)
    solve = partial(top_eigenvalues, a, problem.p, problem.k, tol, both=problem.both)
    if problem.settings:
        print(json.dumps(timed(partial(solve, **problem.settings))))
        return

    sizes = problem.basis_sizes()
    pairs = ((cores(), cores()), (cores(), 1), (1, cores()))
    threads = fastest(
        solve, ({"product_threads": p, "blas_threads": b, "ncv": sizes[1]} for p, b in pairs)
    )
    settings = fastest(solve, (threads | {"ncv": ncv} for ncv in sizes))
    print(json.dumps({"settings": settings, "version": scipy.__version__}))


if __name__ == "__main__":
    main()
