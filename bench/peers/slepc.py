"""Solve a `problem.Problem` by SLEPc's Krylov–Schur, or tune it. Run it under mpiexec."""

import json
from functools import partial
from typing import Any

from petsc4py import PETSc
from slepc4py import SLEPc

from bench.measure import BenchmarkError
from bench.peers import graphs
from bench.peers.problem import Problem, parse, timed
from bench.peers.tuning import Json

WORLD = PETSc.COMM_WORLD


def operator(problem: Problem, storage: str) -> Any:
    """Return A − pJ, which has the eigenvectors of A − p(J − I)."""
    n = graphs.vertices(problem.folder)
    first, end = (n * rank // WORLD.size for rank in (WORLD.rank, WORLD.rank + 1))
    rows, size = graphs.load(problem.folder, first, end), (end - first, n)
    a = PETSc.Mat().createAIJ((size, size), csr=(rows.indptr, rows.indices, rows.data))
    a.setOption(PETSc.Mat.Option.SYMMETRIC, True)
    if storage != "aij":
        a.convert(storage)
    if problem.p == 0:
        return a
    ones = PETSc.Mat().createDense((size, (None, 1)))
    ones.setUp()
    ones.getDenseArray()[:] = 1
    ones.assemble()
    weight = PETSc.Vec().createWithArray([-problem.p], comm=PETSc.COMM_SELF)
    return PETSc.Mat().createLRC(a, ones, weight, None)


def solve(problem: Problem, matrix: Any, ncv: int) -> list[float]:
    """Return the eigenvalues, descending. It computes the vectors too."""
    which, values = SLEPc.EPS.Which, []
    for end in [which.LARGEST_REAL, which.SMALLEST_REAL][: 1 + problem.both]:
        eps = SLEPc.EPS().create()
        eps.setOperators(matrix)
        eps.setProblemType(SLEPc.EPS.ProblemType.HEP)
        eps.setWhichEigenpairs(end)
        eps.setDimensions(problem.k, ncv)
        eps.setConvergenceTest(SLEPc.EPS.Conv.ABS)
        eps.setTolerances(problem.residual, 100_000)
        eps.solve()
        if eps.getConverged() < problem.k:
            raise BenchmarkError(f"SLEPc found {eps.getConverged()} of {problem.k} eigenpairs")
        vector = matrix.createVecRight()
        values += [eps.getEigenpair(i, vector).real + problem.p for i in range(problem.k)]
        eps.destroy()
    return sorted(values, reverse=True)


def run(problem: Problem, storage: str, ncv: int) -> Json:
    matrix = operator(problem, storage)
    WORLD.barrier()
    return timed(partial(solve, problem, matrix, ncv))


def counted(problem: Problem, settings: Json) -> Json:
    """Return a run's result, with the bytes that all ranks sent while they solved."""
    PETSc.Log.begin()
    result = run(problem, **settings)
    sent = PETSc.Vec().createMPI((1, None))
    sent.array[:] = PETSc.Log.Event("EPSSolve").getPerfInfo()["messageLength"]
    # PETSc logs a message both where it is sent and where it is received.
    return result | {"run": {"bytes_sent": sent.sum() / 2}}


def seconds(problem: Problem, settings: Json) -> float:
    """Return the slowest rank's time, so that all ranks make the same choice."""
    times = PETSc.Vec().createMPI((1, None))
    times.array[:] = run(problem, **settings)["timings"]["solve_seconds"]
    return float(times.max()[1])


def tune(problem: Problem) -> Json:
    # sbaij stores one triangle.
    sizes, cost = problem.basis_sizes(), partial(seconds, problem)
    best = min(({"storage": s, "ncv": sizes[1]} for s in ("aij", "sbaij")), key=cost)
    settings = min((best | {"ncv": ncv} for ncv in sizes), key=cost)
    return {"settings": settings, "version": ".".join(map(str, SLEPc.Sys.getVersion()))}


def main() -> None:
    problem = parse()
    if not problem.settings:
        result = tune(problem)
    elif problem.count_bytes:
        result = counted(problem, problem.settings)
    else:
        result = run(problem, **problem.settings)
    if WORLD.rank == 0:
        print(json.dumps(result))


if __name__ == "__main__":
    main()
