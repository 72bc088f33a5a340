"""Build a sphere graph and find its top eigenpairs, against NumPy and SciPy."""

import json
import sys

from bench import report
from bench.measure import (
    BenchmarkError,
    Command,
    Options,
    Run,
    alternate,
    edges,
    log,
    peak_memory,
    run_json,
    timing,
)

N, D, DEGREE, K, TOL = 100_000, 64, 200, 64, 1e-8
GRAPH, SOLVE = "graph_seconds", "solve_seconds"


def run(options: Options) -> str:
    n = round(N * options.scale)
    model: Command = ["--model", "sphere", "--n", n, "--d", D, "--degree", DEGREE]
    solver: Command = ["--k", K, "--tol", TOL]

    log("generating the latent rows")
    out = options.scratch / "model"
    generated = run_json([options.geospec, "generate", *model, "--json", "--out", out])
    threshold = generated.result["graph"]["dot_threshold"]

    peer: Command = [
        *(sys.executable, "-m", "bench.peers.spectrum", out / "latent.npy"),
        *("--threshold", threshold, "--p", DEGREE / (n - 1), *solver),
    ]
    reference = run_json(peer, quiet=False)
    settings, ties = reference.result["settings"], reference.result["graph"]["ties"]

    geospec: Command = [options.geospec, "spectrum", *model, *solver, "--json"]
    commands = {
        "NumPy and SciPy": [*peer, "--settings", json.dumps(settings)],
        "geospec": geospec,
    }
    peers, local = alternate(commands, options.repeats).values()

    # Each solver may be off by tol·‖B‖. An edge that float32 decides wrongly moves an eigenvalue
    # by about 2/n, with either sign, and there are some tens of them.
    error = max(compare("geospec", r, reference, 0, 2 * TOL) for r in local)
    for r in peers:
        compare("the float32 peer", r, reference, ties, 10 / n)

    return f"""\
Sphere, n = {n:,}, d = {D}, degree {DEGREE}; the top {K} of `centered` at tolerance {TOL:g}.
Median and range of {options.repeats} alternating runs.

{comparison(peers, local)}

- Peers: {", ".join(reference.result["versions"])}. They are given the latent rows and the \
threshold, which geospec computes.
- Fastest settings found: join {settings["join"]}, `eigsh` {settings["eigsh"]}.
- geospec has the same number of edges as NumPy's float64 recheck, {edges(reference):,}; the timed \
float32 join has {edges(peers[0]):,}.
- Its eigenvalues are within {error:.1e} of `eigsh`'s on the rechecked graph, relative to the \
largest."""


def comparison(peers: list[Run], local: list[Run]) -> str:
    numpy, scipy = "NumPy, tiled float32 GEMM", "SciPy `eigsh`"
    rows = [
        report.faster("Build the graph", numpy, timing(peers, GRAPH), timing(local, GRAPH), 3),
        report.faster("Eigenpairs", scipy, timing(peers, SOLVE), timing(local, SOLVE), 2.5),
        report.capped(
            "Peak memory, one process",
            "NumPy and SciPy",
            peak_memory(peers),
            peak_memory(local),
            600,
        ),
    ]
    return report.table(rows)


def compare(name: str, run: Run, reference: Run, edge_slack: int, tolerance: float) -> float:
    """Check a run's answer, and return its worst eigenvalue error relative to the largest."""
    if abs(edges(run) - edges(reference)) > edge_slack:
        raise BenchmarkError(f"{name} has {edges(run)} edges, the reference {edges(reference)}")
    got, want = (r.result["spectrum"]["eigenvalues"] for r in (run, reference))
    if len(got) != len(want):
        raise BenchmarkError(f"{name} has {len(got)} eigenvalues, the reference {len(want)}")
    errors = [abs(float(x) - float(y)) / float(want[0]) for x, y in zip(got, want, strict=True)]
    if not all(error <= tolerance for error in errors):
        raise BenchmarkError(f"{name}'s eigenvalues are off by {max(errors):.1e} of the largest")
    return max(errors)
