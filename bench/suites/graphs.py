"""Build the models' graphs, against NumPy, FAISS and SciPy's k-d tree."""

import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass

from bench import joins, limits, report
from bench.measure import Command, Options, Run, alternate, edges, log, run_json, timing

type Peers = Mapping[str, Mapping[str, Command]]  # each with its builds

ALL_PAIRS: Peers = {
    "NumPy, tiled float32 GEMM": {"OpenBLAS": [sys.executable, "-m", "bench.peers.join"]},
    "FAISS `range_search`": joins.faiss_builds(),
}
TREE: Peers = {
    "SciPy `cKDTree`, into CSR": {"`query_pairs`": [sys.executable, "-m", "bench.peers.kdtree"]}
}


@dataclass(frozen=True)
class Case:
    model: str
    n: int
    d: int
    degree: int
    peers: Peers
    target: float
    flags: Command = ()


CASES = {
    "sphere": Case("sphere", 100_000, 64, 200, ALL_PAIRS, 5),
    "gaussian": Case("gaussian", 100_000, 64, 200, ALL_PAIRS, 3),
    "mixture": Case("mixture", 100_000, 1024, 200, ALL_PAIRS, 3, ["--mu", 0.17]),
    "low": Case("sphere", 1_000_000, 3, 60, TREE, 3),
}


def tier(run: Run) -> str:
    return str(run.result["run"]["kernel"])


def reached(case: Case, n: int, ours: list[Run], machine: limits.Limits) -> str:
    """Return the share of the machine's limit, over the whole time of building."""
    tested, seconds = int(ours[0].result["run"]["pairs_tested"]), timing(ours, "graph_seconds")
    if tested == n * (n - 1) // 2:
        return machine.of_peak(tested * case.d, seconds.median, "int8", tier(ours[0]))
    # A search reads a row and its number for each test, and writes each entry.
    return machine.of_memory(tested * 4 * (case.d + 1) + 8 * edges(ours[0]), seconds.median)


def measure(options: Options, case: Case, machine: limits.Limits) -> tuple[list[list[str]], str]:
    """Return a row for each peer, and a note."""
    n = round(case.n * options.scale)
    title = f"{case.model.capitalize()}, n = {n:,}, d = {case.d}, degree {case.degree}"
    log(title)
    geospec: Command = [
        *(options.geospec, "generate", "--json", "--model", case.model),
        *("--n", n, "--d", case.d, "--degree", case.degree, *case.flags),
    ]
    out = options.scratch / "model"
    reference = run_json([*geospec, "--out", out, "--out-format", "npz"])
    tuned = {
        name: joins.tune(builds, out / "latent.npy", reference, out / "graph.npz")
        for name, builds in case.peers.items()
    }
    commands = {name: peer.command for name, peer in tuned.items()} | {"geospec": geospec}
    runs = alternate(commands, options.repeats)
    shutil.rmtree(out)

    ours, rows = runs["geospec"], []
    note = f"- {title}: {edges(reference):,} edges, on the `{tier(ours[0])}` tier."
    for name, peer in tuned.items():
        count = joins.differing(runs[name], ours, reference)
        note += f" {peer.version} ({peer.settings}) differs on {count:,} pairs."
        times = timing(runs[name], "graph_seconds"), timing(ours, "graph_seconds")
        row = report.faster(title, name, *times, case.target)
        rows.append([*row, reached(case, n, ours, machine)])
    return rows, note


def run(options: Options) -> str:
    cases, machine = options.chosen(CASES).values(), limits.measure()
    results = [measure(options, case, machine) for case in cases]
    notes = "\n".join(note for _, note in results)
    return f"""\
Median and range of {options.repeats} alternating runs, with each peer's fastest settings.

{report.table([row for rows, _ in results for row in rows], report.WITH_LIMIT)}

{notes}
- float64 sides with geospec on each pair on which a peer differs.
- geospec's time includes drawing the rows, the components and the digest. The peers are given \
the rows and the threshold, and FAISS's time leaves out building a matrix.
- The share of a limit is taken over the whole time of building. The int8 peak is that of \
multiplying directly, which Winograd's identity can pass. {machine}"""
