"""Graphs that geospec and its peers both solve, and the product's speed on them."""

import sys
from dataclasses import dataclass
from pathlib import Path

from bench.limits import Limits
from bench.measure import CACHE, Command, Options, log, run_json

SOLVER_PEERS = CACHE / "python-slepc" / "bin"
WRITER: Command = [sys.executable, "-m", "bench.peers.graphs"]
CACHE_LINE = 64


def sphere(n: int, d: int, degree: int = 200) -> Command:
    return ["--model", "sphere", "--n", n, "--d", d, "--degree", degree]


@dataclass(frozen=True)
class Family:
    """Graphs of any size."""

    kind: str  # sphere, grid or power-law
    degree: int = 0
    d: int = 0

    def write(self, options: Options, n: int, folder: Path) -> "Graph":
        log(f"writing a {self.kind} graph with {n:,} vertices")
        if self.kind == "sphere":
            source = sphere(n, self.d, self.degree)
            run_json([options.geospec, "generate", *source, *npz_output(folder)])
            size = run_json([*WRITER, folder, "written"]).result
            (folder / "graph.npz").unlink()
            return Graph(self, folder, source, self.degree / (n - 1), **size)
        size = run_json([*WRITER, folder, self.kind, "--n", n, "--degree", self.degree]).result
        return Graph(self, folder, ["--graph", folder / "graph.npz"], 0, **size)


def npz_output(folder: Path) -> Command:
    return ["--json", "--out", folder, "--out-format", "npz"]


@dataclass(frozen=True)
class Graph:
    """One graph. geospec's default operator on it is A − p(J − I)."""

    family: Family
    folder: Path  # for the peers
    source: Command  # geospec's flags
    p: float
    vertices: int
    edges: int

    def product_share(self, options: Options, k: int, limits: Limits) -> str:
        """Time the sparse product of a solve for k pairs, and set it against the limits."""
        timed = run_json([options.geospec.with_name("bench-product"), self.folder, k]).result
        entries, width, seconds = timed["entries"], timed["width"], timed["seconds"]
        # A grid's rows share their cache lines. Elsewhere each entry fetches its own.
        fetched = 8 * width if self.family.kind == "grid" else CACHE_LINE
        return f"{limits.of_cache(entries * fetched, seconds, width)} (width {width})"
