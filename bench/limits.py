"""The machine's limits, on all cores, for saying how much room a kernel has left."""

import sys
from dataclasses import dataclass

from bench.measure import log, run_json

# Multiply-adds in one 256-bit instruction, over those of a float64 one. Both kinds issue twice a
# cycle on the processors measured so far.
LANES = {"float64": 1, "float32": 2, "int16": 4, "int8": 8}


@dataclass(frozen=True)
class Limits:
    """Rates for each second."""

    multiply_adds: float  # in float64
    memory_bytes: float
    cache_bytes: dict[int, float]  # by the number of float64 columns in a panel that is reread

    def of_peak(self, multiply_adds: float, seconds: float, kind: str = "float64") -> str:
        """Return the last cell of a row whose kernel is bound by arithmetic."""
        share = multiply_adds / seconds / (self.multiply_adds * LANES[kind])
        return f"{share:.0%} of the {kind} multiply-add peak"

    def of_memory(self, size: float, seconds: float) -> str:
        """Return the last cell of a row whose kernel streams so many bytes from memory."""
        return f"{size / seconds / self.memory_bytes:.0%} of memory bandwidth"

    def of_cache(self, size: float, seconds: float, width: int) -> str:
        """Return the last cell of a row whose kernel fetches so many bytes from a panel."""
        return f"{size / seconds / self.cache_bytes[width]:.0%} of cache bandwidth"

    def __str__(self) -> str:
        return (
            f"Limits in this run: {self.multiply_adds / 1e9:.0f} billion float64 multiply-adds a "
            f"second in `dgemm`; {self.memory_bytes / 1e9:.0f} GB/s from memory and "
            f"{self.cache_bytes[8] / 1e9:.0f} GB/s from a cached 4 MiB panel, in `ddot`."
        )


def measure() -> Limits:
    """Measure the limits, which takes about three seconds."""
    log("measuring the machine's limits")
    rates = run_json([sys.executable, "-m", "bench.peers.machine"]).result
    cache = {int(width): rate for width, rate in rates["cache_bytes"].items()}
    return Limits(rates["multiply_adds"], rates["memory_bytes"], cache)
