"""The machine's limits, on all cores, for saying how much room a kernel has left."""

import sys
from dataclasses import dataclass

from bench.measure import log, run_json

# Multiply-adds in one instruction, over those of a float64 one of the same width. All kinds issue
# twice a cycle on the processors measured so far. int8 is VPMADDUBSW or VPDPBUSD.
LANES = {"float64": 1, "float32": 2, "int16": 4, "int8": 8}

# Bits in a vector, by geospec's tier or OpenBLAS's name for its kernels. Any other counts as 256.
VECTOR_BITS = {"avx512": 512, "SkylakeX": 512, "Cooperlake": 512, "SapphireRapids": 512}


@dataclass(frozen=True)
class Limits:
    """Rates for each second."""

    blas_kernels: str
    multiply_adds: float  # in float64
    memory_bytes: float
    cache_bytes: dict[int, float]  # by the number of float64 columns in a panel that is reread

    def of_peak(self, multiply_adds: float, seconds: float, kind: str, tier: str) -> str:
        """Return the last cell of a row whose kernel is bound by arithmetic.

        The peak is for the tier's vectors, even if OpenBLAS was measured with others.
        """
        widths = VECTOR_BITS.get(tier, 256) / VECTOR_BITS.get(self.blas_kernels, 256)
        share = multiply_adds / seconds / (self.multiply_adds * LANES[kind] * widths)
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
            f"second in `dgemm`, with OpenBLAS's {self.blas_kernels} kernels; "
            f"{self.memory_bytes / 1e9:.0f} GB/s from memory and "
            f"{self.cache_bytes[8] / 1e9:.0f} GB/s from a cached 4 MiB panel, in `ddot`."
        )


def measure() -> Limits:
    """Measure the limits, which takes about three seconds."""
    log("measuring the machine's limits")
    rates = run_json([sys.executable, "-m", "bench.peers.machine"]).result
    cache = {int(width): rate for width, rate in rates["cache_bytes"].items()}
    return Limits(rates["blas_kernels"], rates["multiply_adds"], rates["memory_bytes"], cache)
