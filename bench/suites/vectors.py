"""Join clustered vectors at a threshold, against FAISS."""

from bench import joins, report
from bench.measure import Command, Options, alternate, edges, log, run_json, timing, wall_time

N, D, DEGREE = 100_000, 384, 50


def run(options: Options) -> str:
    n = round(N * options.scale)
    file, out = options.scratch / "vectors.npy", options.scratch / "graph"
    log("writing the vectors and their graph")
    clusters = run_json([*joins.FAISS, file, "--write", n, D]).result["clusters"]
    geospec: Command = [options.geospec, "generate", "--json", "--vectors", file]
    reference = run_json([*geospec, "--degree", DEGREE, "--out", out, "--out-format", "npz"])
    threshold = reference.result["graph"]["dot_threshold"]

    peer = joins.tune(joins.faiss_builds(), file, reference, out / "graph.npz")
    commands = {"FAISS": peer.command, "geospec": [*geospec, "--threshold", threshold]}
    theirs, ours = alternate(commands, options.repeats).values()
    differing = joins.differing(theirs, ours, reference)

    faiss = timing(theirs, "graph_seconds")
    return f"""\
{n:,} unit vectors in {clusters} clusters, d = {D}, threshold {threshold:.4f}, \
{edges(reference):,} edges. Median and range of {options.repeats} alternating runs.

{report.table([report.faster("Join", "FAISS `range_search`", faiss, wall_time(ours), 2)])}

- geospec's time is that of the whole command. FAISS's leaves out starting Python, reading the \
file and building a matrix.
- {peer.version} searches an exact `IndexFlatIP` on all cores, in strips that cover only \
the upper triangle: half the work of one call on all rows.
- Fastest settings found: {peer.settings}.
- The two differ on {differing} pairs, and float64 sides with geospec on each."""
