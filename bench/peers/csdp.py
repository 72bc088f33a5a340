"""The max cut SDP of a Gset file by CSDP. It prints JSON shaped like geospec's."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from bench import gset
from bench.measure import CACHE, cores

PREFIX = CACHE / "csdp" / "usr"


def sdpa(graph: gset.Graph) -> str:
    """Return the problem max ⟨L/4, X⟩ with unit diagonal, in SDPA's sparse format."""
    objective: defaultdict[tuple[int, int], float] = defaultdict(float)
    for i, j, weight in graph.edges:
        if i != j:
            objective[i, i] += weight / 4
            objective[j, j] += weight / 4
            objective[i, j] -= weight / 4
    lines = [
        f"{graph.n}\n1\n{graph.n}\n{'1 ' * graph.n}",
        *(f"0 1 {i} {j} {value}" for (i, j), value in objective.items() if value != 0),
        *(f"{i} 1 {i} {i} 1" for i in range(1, graph.n + 1)),
    ]
    return "\n".join(lines) + "\n"


def environment() -> dict[str, str]:
    """Return an environment in which CSDP finds the unpacked OpenBLAS before any other BLAS."""
    (openblas,) = PREFIX.glob("lib/*/openblas-pthread")
    path = f"{openblas}:{openblas.parent}"
    return os.environ | {"LD_LIBRARY_PATH": path, "OPENBLAS_NUM_THREADS": str(cores())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", type=Path)
    parser.add_argument("--gap", type=float, required=True)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="geospec-csdp-") as folder:
        Path(folder, "problem.dat-s").write_text(sdpa(gset.read(args.graph)))
        # CSDP divides its gap by 1 + |primal| + |dual|, about twice what geospec divides by.
        Path(folder, "param.csdp").write_text(f"objtol={args.gap / 2}\n")
        command, env = [PREFIX / "bin" / "csdp", Path("problem.dat-s")], environment()
        start = time.perf_counter()
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"csdp exited {done.returncode}\n{done.stdout}{done.stderr}")

    values = dict(re.findall(r"^(Primal|Dual) objective value: (\S+)", done.stdout, re.MULTILINE))
    result = {
        "version": done.stdout.splitlines()[0],
        "maxcut": {"sdp_value": float(values["Primal"]), "upper_bound": float(values["Dual"])},
        "timings": {"solve_seconds": seconds},
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
