"""Join clustered vectors at a threshold, against FAISS."""

import json
import sys
from pathlib import Path

from bench import report
from bench.measure import (
    CACHE,
    BenchmarkError,
    Command,
    Options,
    alternate,
    edges,
    log,
    run_json,
    timing,
    wall_time,
)

N, D, DEGREE = 100_000, 384, 50
PEER: Command = [CACHE / "python-faiss" / "bin" / "python", "-m", "bench.peers.rangesearch"]


def libraries() -> dict[str, Command]:
    """Return a command prefix for each BLAS to try. FAISS's own can be slow on AMD's processors."""
    openblas = Path(sys.prefix, "lib", "libopenblas.so.0")
    preload: Command = ["env", f"LD_PRELOAD={openblas}"]
    return {"its own BLAS": []} | ({"OpenBLAS": preload} if openblas.exists() else {})


def run(options: Options) -> str:
    n = round(N * options.scale)
    file, out = options.scratch / "vectors.npy", options.scratch / "graph"
    log("writing the vectors and their graph")
    clusters = run_json([*PEER, file, "--write", n, D]).result["clusters"]
    geospec: Command = [options.geospec, "generate", "--json", "--vectors", file]
    reference = run_json([*geospec, "--degree", DEGREE, "--out", out, "--out-format", "npz"])
    threshold = reference.result["graph"]["dot_threshold"]

    peers = {
        blas: [*prefix, *PEER, file, "--threshold", threshold]
        for blas, prefix in libraries().items()
    }
    tuned = {blas: run_json(peer, quiet=False).result for blas, peer in peers.items()}
    blas = min(tuned, key=lambda name: tuned[name]["seconds"])
    settings = tuned[blas]["settings"]

    commands = {
        "FAISS": [*peers[blas], "--settings", json.dumps(settings), "--graph", out / "graph.npz"],
        "geospec": [*geospec, "--threshold", threshold],
    }
    theirs, ours = alternate(commands, options.repeats).values()

    if any(r.result["graph"]["digest"] != reference.result["graph"]["digest"] for r in ours):
        raise BenchmarkError("geospec's graph changed from run to run")
    if wrong := max(r.result["wrong_in_geospec"] for r in theirs):
        raise BenchmarkError(f"geospec decides {wrong} pairs wrongly")
    # float32 misjudges about one edge in 10⁵. Many more would mean that FAISS did other work.
    if (differing := max(r.result["differing"] for r in theirs)) > edges(reference) / 1000:
        raise BenchmarkError(f"FAISS decides {differing} pairs wrongly")

    faiss = timing(theirs, "graph_seconds")
    return f"""\
{n:,} unit vectors in {clusters} clusters, d = {D}, threshold {threshold:.4f}, \
{edges(reference):,} edges. Median and range of {options.repeats} alternating runs.

{report.table([report.faster("Join", "FAISS `range_search`", faiss, wall_time(ours), 2)])}

- geospec's time is that of the whole command. FAISS's leaves out starting Python, reading the \
file and building a matrix.
- {tuned[blas]["version"]} searches an exact `IndexFlatIP` on all cores, in strips that cover only \
the upper triangle: half the work of one call on all rows.
- Fastest settings found: {blas}, {settings}.
- The two differ on {differing} pairs, and float64 sides with geospec on each."""
