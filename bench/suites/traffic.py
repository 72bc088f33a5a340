"""Count the bytes that 16 processes send for the same eigenpairs, against SLEPc."""

import json

from bench import report
from bench.measure import Command, Options, log, run_json
from bench.suites import eigen

PROCESSES = 16


def run(options: Options) -> str:
    case = eigen.CASES["top64"]
    graph = case.family.write(options, round(case.n * options.scale), options.scratch)
    ours = run_json([*eigen.geospec(options, case, graph), "--workers", PROCESSES])
    # With both triangles stored, a product sends its operand and no sums.
    settings: Command = ["--settings", json.dumps({"storage": "aij", "ncv": 2 * case.k})]
    log(f"running SLEPc on {PROCESSES} ranks")
    problem = eigen.problem(case, graph, ours)
    theirs = run_json([*eigen.slepc(PROCESSES), *problem, *settings, "--count-bytes"])
    sent = [int(each.result["run"]["bytes_sent"]) for each in (theirs, ours)]
    row = [f"{case.title}, n = {graph.vertices:,}", *(f"{count / 1e9:.2f} GB" for count in sent)]
    return f"""\
Bytes sent between {PROCESSES} processes, which do not depend on the machine.

{report.table([[*row, f"{sent[0] / sent[1]:.2f}× fewer"]], ("Step", "SLEPc", "geospec", "Ratio"))}

- SLEPc's are those of its solve alone, by PETSc's own log, with a basis of {2 * case.k}. \
It {eigen.agreement("SLEPc", [theirs], ours)}.
- geospec's include building the graph and placing it on the groups."""
