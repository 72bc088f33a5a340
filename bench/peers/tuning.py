"""Search for a peer's fastest settings."""

import time
from collections.abc import Callable, Iterable
from typing import Any

from bench.measure import log

type Json = dict[str, Any]

# How much slower than the best a trial may be and still owe that to a disturbance.
CLOSE = 1.15


def fastest(work: Callable[..., object], candidates: Iterable[Json]) -> Json:
    """Return the keyword arguments with which work is fastest.

    Up to three that come close to the best get a second run, so that one run does not decide.
    """

    def seconds(settings: Json) -> float:
        start = time.perf_counter()
        work(**settings)
        elapsed = time.perf_counter() - start
        log(f"tuning {settings}: {elapsed:.2f} s")
        return elapsed

    trials = sorted(((seconds(s), s) for s in candidates), key=lambda trial: trial[0])
    finalists = [trial for trial in trials[:3] if trial[0] <= CLOSE * trials[0][0]]
    if len(finalists) == 1:
        return finalists[0][1]
    return min(finalists, key=lambda trial: min(trial[0], seconds(trial[1])))[1]
