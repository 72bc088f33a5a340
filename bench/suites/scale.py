"""Run the largest jobs to the end on two workers, and record time and memory."""

import math
from dataclasses import dataclass

from bench import report
from bench.inputs import sphere
from bench.measure import BenchmarkError, Options, edges, log, peak_memory, run_json

HEADER = ("Job", "Edges", "Graph", "Solve", "Whole command", "Memory in all", "Target", "Met")


@dataclass(frozen=True)
class Case:
    command: str
    n: int
    d: int
    degree: int
    most_megabytes: float = math.inf


CASES = {
    "embed-1e6": Case("embed", 10**6, 32, 200, 4000),
    "embed-3e6": Case("embed", 3 * 10**6, 32, 200),
    "generate-1e7": Case("generate", 10**7, 3, 60),
}


def measure(options: Options, case: Case) -> list[str]:
    n = round(case.n * options.scale)
    title = f"`{case.command}`, n = {n:,}, d = {case.d}, degree {case.degree}"
    log(title)
    command = [options.geospec, case.command, *sphere(n, case.d, case.degree), "--workers", 2]
    done = run_json([*map(str, command), "--json"], count_children=True)
    # On the sphere the edges are pairwise independent.
    expected = n * case.degree / 2
    if abs(edges(done) - expected) > 6 * math.sqrt(expected):
        raise BenchmarkError(f"{title} has {edges(done)} edges, far from {expected:.0f}")

    timings, memory = done.result["timings"], peak_memory([done])
    seconds = (timings["graph_seconds"], timings["solve_seconds"], done.wall_seconds)
    capped = math.isfinite(case.most_megabytes)
    return [
        *(title, f"{edges(done):,}", *(f"{s:.1f} s" for s in seconds), str(memory)),
        f"≤ {case.most_megabytes:g} MB" if capped else "runs to the end",
        "yes" if memory.median <= case.most_megabytes else "**no**",
    ]


def run(options: Options) -> str:
    rows = [measure(options, case) for case in options.chosen(CASES).values()]
    return f"""\
Sphere graphs with `--workers 2` and default settings, run once each.

{report.table(rows, HEADER)}

- Memory in all is the sum of the peaks of the command and of its workers."""
