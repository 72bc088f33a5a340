"""Find eigenpairs of several kinds of graph, against SLEPc and SciPy."""

import json
import shutil
import sys
from dataclasses import dataclass

from bench import limits, report
from bench.inputs import SOLVER_PEERS, Family, Graph
from bench.measure import (
    BenchmarkError,
    Command,
    Options,
    Run,
    alternate,
    cores,
    log,
    run_json,
    timing,
)

SOLVE = "solve_seconds"


def slepc(ranks: int) -> Command:
    return [
        *("env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"),
        *(SOLVER_PEERS / "mpiexec", "-launcher", "fork", "-hosts", "127.0.0.1"),
        *("-bind-to", "core", "-n", ranks),
        *(SOLVER_PEERS / "python", "-m", "bench.peers.slepc"),
    ]


PEERS: dict[str, Command] = {
    "SLEPc": slepc(cores()),
    "SciPy": [sys.executable, "-m", "bench.peers.arpack"],
}


@dataclass(frozen=True)
class Case:
    title: str
    family: Family
    n: int
    tuning_n: int  # the size at which the peers' settings are chosen
    k: int
    target: float
    which: str = "largest"
    peers: tuple[str, ...] = tuple(PEERS)


FIRST = Family("sphere", degree=200, d=64)
CASES = {
    "top64": Case("Top 64, sphere, d = 64", FIRST, 100_000, 25_000, 64, 3),
    "ends": Case("Both ends, sphere, d = 64", FIRST, 100_000, 25_000, 1, 1.5, "both"),
    "grid": Case("Top 10, square grid", Family("grid"), 90_000, 22_500, 10, 1.5),
    "power-law": Case("Top 10, power law", Family("power-law", 20), 10**6, 200_000, 10, 1.2),
    "million": Case(
        "Top 32, sphere, d = 32", Family("sphere", 200, 32), 10**6, 50_000, 32, 3, peers=("SLEPc",)
    ),
}


def run(options: Options) -> str:
    rows, notes = [], []
    for name, case in options.chosen(CASES).items():
        row, note = measure(options, name, case)
        rows.append(row)
        notes.append(note)
    return f"""\
The solve alone, with default settings and tolerance 1e-08. Sphere graphs have degree 200 and the \
`centered` operator. The power-law graph has exponent 2.5 and degree 20. Median and range of \
{options.repeats} alternating runs.

{report.table(rows, report.WITH_LIMIT)}

- Each row names the faster peer. The peers stop at geospec's residual, and use only products \
with the matrix. SLEPc has one MPI rank on each core.
- The kernel is the sparse product. Its share counts a cache line for each entry, or on the grid \
the entry's own bytes, against the rate of streaming a panel of that width. It can pass 100% where \
lines are still in the first-level cache.
{"\n".join(notes)}"""


def measure(options: Options, name: str, case: Case) -> tuple[list[str], str]:
    folder = options.scratch / name
    n = round(case.n * options.scale)
    small = case.family.write(options, min(n, case.tuning_n), folder)
    trial = problem(case, small, run_json(geospec(options, case, small)))
    log("tuning the peers")
    tuned = {peer: run_json([*PEERS[peer], *trial]).result for peer in case.peers}
    shutil.rmtree(folder)

    graph = case.family.write(options, n, folder)
    ours, theirs = [], {peer: list[Run]() for peer in case.peers}
    for _ in range(options.repeats):
        ours += alternate({"geospec": geospec(options, case, graph)}, 1)["geospec"]
        flags = problem(case, graph, ours[0])
        commands = {
            peer: [*PEERS[peer], *flags, "--settings", json.dumps(found["settings"])]
            for peer, found in tuned.items()
        }
        for peer, runs in alternate(commands, 1).items():
            theirs[peer] += runs
    machine = limits.measure()
    share = graph.product_share(options, case.k, machine)
    shutil.rmtree(folder)

    times = {peer: timing(runs, SOLVE) for peer, runs in theirs.items()}
    best = min(times, key=lambda peer: times[peer].median)
    title = f"{case.title}, n = {graph.vertices:,}"
    row = report.faster(title, best, times[best], timing(ours, SOLVE), case.target)
    details = [
        f"{peer} {found['version']} took {times[peer]} with {found['settings']}, and "
        f"{agreement(peer, theirs[peer], ours[0])}."
        for peer, found in tuned.items()
    ]
    return [*row, share], f"- {case.title}: {' '.join(details)} {machine}"


def geospec(options: Options, case: Case, graph: Graph) -> Command:
    wanted: Command = ["--k", case.k, "--which", case.which]
    return [options.geospec, "spectrum", *graph.source, *wanted, "--json"]


def problem(case: Case, graph: Graph, ours: Run) -> Command:
    spectrum = ours.result["spectrum"]
    return [
        *(graph.folder, "--p", graph.p, "--k", case.k, "--which", case.which),
        *("--residual", spectrum["allowed_residual"]),
        *("--least", min(abs(value) for value in spectrum["eigenvalues"])),
    ]


def agreement(peer: str, runs: list[Run], ours: Run) -> str:
    """Check a peer's eigenvalues against geospec's, and say how they compare.

    A solver with one starting vector can miss a copy of a repeated eigenvalue, and then reports
    one from further in. That is noted. Any other difference is an error.
    """
    spectrum = ours.result["spectrum"]
    want, slack = spectrum["eigenvalues"], 2 * spectrum["allowed_residual"]
    error, missed = 0.0, 0
    for run in runs:
        got, at = run.result["spectrum"]["eigenvalues"], 0
        if len(got) != len(want):
            raise BenchmarkError(f"{peer} has {len(got)} eigenvalues, and geospec {len(want)}")
        for i, value in enumerate(want):
            if abs(got[at] - value) <= slack:
                error, at = max(error, abs(got[at] - value)), at + 1
            elif i == 0 or want[i - 1] - value > slack or got[at] > value:
                raise BenchmarkError(f"{peer} has the eigenvalues {got}, and geospec {want}")
        missed = max(missed, len(want) - at)
    agrees = f"agrees to {error / spectrum['norm']:.0e} of the norm"
    return f"{agrees}, but misses {missed} copies of repeated values" if missed else agrees
