"""Embed a large power-law graph, against scikit-learn's randomized_svd."""

import math

from bench import limits, report
from bench.inputs import SOLVER_PEERS, Family
from bench.measure import BenchmarkError, Command, Options, Run, alternate, timing, wall_time

# Loops and repeats take a little off the degree, which leaves just over 10⁸ edges.
N, DEGREE, DIM = 3_000_000, 68, 32
SOLVE = "solve_seconds"
FLOAT32_ERROR = 1e-4  # of a sum over a long row


def run(options: Options) -> str:
    n = round(N * options.scale)
    graph = Family("power-law", DEGREE).write(options, n, options.scratch / "graph")
    peer: Command = [SOLVER_PEERS / "python", "-m", "bench.peers.randomized", graph.folder]
    embed: Command = [options.geospec, "embed", *graph.source, "--estimator", "adjacency", "--json"]
    ours, theirs = [], []
    for _ in range(options.repeats):
        theirs += alternate({"scikit-learn": [*peer, "--dim", DIM]}, 1)["scikit-learn"]
        reached = theirs[0].result
        tol = max(reached["residuals"]) / reached["singular_values"][0]
        ours += alternate({"geospec": [*embed, "--dim", DIM, "--tol", tol]}, 1)["geospec"]
    error = compare(ours[0], theirs[0])
    machine = limits.measure()
    row = report.faster("Embed", "`randomized_svd`", timing(theirs, SOLVE), timing(ours, SOLVE), 1)
    return f"""\
The `adjacency` embedding in {DIM} dimensions of a power-law graph with {n:,} vertices and \
{graph.edges:,} edges. Median and range of {options.repeats} alternating runs.

{report.table([[*row, graph.product_share(options, DIM, machine)]], report.WITH_LIMIT)}

- scikit-learn {reached["version"]} has its default settings and a float32 matrix. Its worst \
residual ‖Av − σu‖ is {tol:.1e} of the norm, and that is geospec's `--tol`.
- Its singular values are within {error:.1e} of the norm of the magnitudes of geospec's eigenvalues.
- Both times leave out reading the graph. geospec's whole command takes {wall_time(ours)}.
- The kernel is the sparse product. {machine}"""


def compare(ours: Run, theirs: Run) -> float:
    """Check the values against the two solvers' residuals, and return the worst difference.

    The peer's singular values are those of a projection, so they can only be too small.
    """
    spectrum = ours.result["spectrum"]
    magnitudes = sorted(map(abs, spectrum["eigenvalues"]), reverse=True)
    shortfalls = [x - y for x, y in zip(magnitudes, theirs.result["singular_values"], strict=True)]
    slack = max(spectrum["residuals"]) + FLOAT32_ERROR * spectrum["norm"]
    error = max(map(abs, shortfalls))
    if not (min(shortfalls) >= -slack and error <= slack + math.hypot(*theirs.result["residuals"])):
        raise BenchmarkError(f"the singular values differ by up to {error:.1e}")
    return float(error / spectrum["norm"])
