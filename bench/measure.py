"""Time commands and take their peak memory."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

type Command = Sequence[str | float | Path]


class BenchmarkError(Exception):
    """A command failed or gave a wrong answer, so its time means nothing."""


@dataclass(frozen=True)
class Options:
    """What the driver hands to a suite."""

    geospec: Path
    repeats: int
    scale: float
    scratch: Path  # an empty folder, removed after the suite


@dataclass(frozen=True)
class Run:
    """One finished command."""

    result: Any  # its standard output, parsed as JSON
    wall_seconds: float
    peak_bytes: int  # of its largest single process


def cores() -> int:
    """Return the number of cores that this process and its children may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run_json(command: Command, *, quiet: bool = True) -> Run:
    """Run a command that prints JSON. If quiet, its standard error is shown only on failure.

    Linux starts a child's peak memory at its parent's size, so the caller must stay small.
    """
    words = [str(word) for word in command]
    # With this variable set, geospec would run on another machine.
    env = {name: value for name, value in os.environ.items() if name != "GEOSPEC_SERVER"}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        child = subprocess.Popen(words, stdout=out, stderr=err if quiet else None, env=env)
        _, status, usage = os.wait4(child.pid, 0)
        wall_seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if child.returncode != 0:
            raise BenchmarkError(f"{shlex.join(words)} exited {child.returncode}\n{err.read()}")
        rss_unit = 1 if sys.platform == "darwin" else 1024
        return Run(json.load(out), wall_seconds, usage.ru_maxrss * rss_unit)


def alternate(commands: Mapping[str, Command], repeats: int) -> dict[str, list[Run]]:
    """Run the commands in turn, again and again, so that drift in the machine hits all alike."""
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for repeat in range(1, repeats + 1):
        for name, command in commands.items():
            run = run_json(command)
            runs[name].append(run)
            log(f"run {repeat} of {repeats}, {name}: {run.wall_seconds:.2f} s")
    return runs


@dataclass(frozen=True)
class Sample:
    """Repeated measurements of one quantity. It prints as its median and range."""

    values: Sequence[float]
    unit: str = "s"
    decimals: int = 2

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def __str__(self) -> str:
        median, low, high = (
            f"{x:.{self.decimals}f}" for x in (self.median, min(self.values), max(self.values))
        )
        return f"{median} {self.unit} ({low}–{high})"


def timing(runs: Sequence[Run], *names: str) -> Sample:
    """Return the sum of the named fields of each run's `timings`."""
    return Sample([sum(run.result["timings"][name] for name in names) for run in runs])


def wall_time(runs: Sequence[Run]) -> Sample:
    return Sample([run.wall_seconds for run in runs])


def peak_memory(runs: Sequence[Run]) -> Sample:
    return Sample([run.peak_bytes / 1e6 for run in runs], unit="MB", decimals=0)
