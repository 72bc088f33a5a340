"""What the peers that build a threshold graph share: their command line, and the check."""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.peers.tuning import Json, fastest

type Rows = NDArray[np.float32]
type Keys = NDArray[np.int64]  # i·n + j for each pair i < j


def keys_of(indptr: NDArray[np.integer], columns: NDArray[np.integer]) -> Keys:
    """Return the pairs of a symmetric CSR matrix."""
    n = len(indptr) - 1
    rows = np.repeat(np.arange(n), np.diff(indptr))
    keys: Keys = (rows * n + columns)[rows < columns]
    return keys


def check(x: Rows, threshold: float, found: Keys, graph: Path) -> Json:
    """Compare with geospec's graph.npz. float64 decides each pair on which the two differ."""
    with np.load(graph) as arrays:
        exact = keys_of(arrays["indptr"], arrays["indices"])
    differing = np.setxor1d(found, exact, assume_unique=True)
    i, j = np.divmod(differing, len(x))
    # A sampled threshold is some pair's own dot product, so the order of the sum matters.
    is_edge = np.cumsum(x[i].astype(np.float64) * x[j], axis=1)[:, -1] >= threshold
    wrong = np.count_nonzero(is_edge != np.isin(differing, exact))
    return {"differing": len(differing), "wrong_in_geospec": int(wrong)}


def parser(description: str | None) -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description=description)
    flags.add_argument("vectors", type=Path, help="an .npy file of float32 rows")
    flags.add_argument("--threshold", type=float)
    flags.add_argument("--settings", type=json.loads, help="without these, search for them")
    flags.add_argument("--graph", type=Path, help="geospec's answer")
    return flags


@dataclass(frozen=True)
class Peer[Graph]:
    """One way to build the graph."""

    version: str
    build: Callable[..., Graph]  # from the rows, the threshold and the settings; this is timed
    keys: Callable[[Graph], Keys]
    candidates: Sequence[Json]
    tuning_problem: Callable[[Rows, float], tuple[Rows, float]]  # a smaller one of the same kind

    def run(self, args: argparse.Namespace) -> None:
        """Print as JSON the fastest settings or, given settings, one checked run's time."""
        x, threshold = np.load(args.vectors), args.threshold
        if args.settings:
            graph, seconds = self.timed(x, threshold, args.settings)
            result = check(x, threshold, self.keys(graph), args.graph)
            result["timings"] = {"graph_seconds": seconds}
        else:
            small = self.tuning_problem(x, threshold)
            settings = fastest(lambda **trial: self.build(*small, **trial), self.candidates)
            result = {"settings": settings, "seconds": self.timed(*small, settings)[1]}
        print(json.dumps(result | {"version": self.version}))

    def timed(self, x: Rows, threshold: float, settings: Json) -> tuple[Graph, float]:
        start = time.perf_counter()
        return self.build(x, threshold, **settings), time.perf_counter() - start


def first_rows(x: Rows, threshold: float) -> tuple[Rows, float]:
    """A tile takes the same time whatever the number of rows, so a few stand for all."""
    return x[:12_288], threshold
