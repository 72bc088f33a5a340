"""Set measurements against their targets, in Markdown."""

import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path

from bench.measure import Sample, cores

HEADER = ("Step", "Compared with", "Its figure", "geospec", "Ratio", "Target", "Met")

# For rows that end with a cell from `limits.Limits`.
WITH_LIMIT = (*HEADER, "Kernel reaches")


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", text, re.MULTILINE))
    cpu = fields.get("model name", platform.machine())
    if "cpu family" in fields:  # virtual machines often hide the product's name
        cpu += f" (family {fields['cpu family']}, model {fields['model']})"
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return f"{cpu}, {cores()} cores, {memory:.0f} GiB, {platform.system()} {platform.machine()}"


def table(rows: Sequence[Sequence[str]], header: Sequence[str] = HEADER) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def faster(step: str, peer: str, theirs: Sample, ours: Sample, target: float) -> list[str]:
    """Return a row in which geospec should be at least `target` times as fast as the peer."""
    ratio = theirs.median / ours.median
    verdict = _verdict(f"{ratio:.2f}× as fast", f"≥ {target:g}×", met=ratio >= target)
    return [step, peer, str(theirs), str(ours), *verdict]


def slower(step: str, peer: str, theirs: Sample, ours: Sample, target: float) -> list[str]:
    """Return a row in which geospec may take at most `target` times as long as the peer."""
    ratio = ours.median / theirs.median
    verdict = _verdict(f"{ratio:.2f}× as long", f"≤ {target:g}×", met=ratio <= target)
    return [step, peer, str(theirs), str(ours), *verdict]


def grows(step: str, base: str, small: Sample, large: Sample, target: float) -> list[str]:
    """Return a row in which a figure may be at most `target` times that of a smaller problem."""
    ratio = large.median / small.median
    verdict = _verdict(f"{ratio:.2f}× as much", f"≤ {target:g}×", met=ratio <= target)
    return [step, base, str(small), str(large), *verdict]


def alone(step: str, figure: object, target: str, *, met: bool) -> list[str]:
    """Return a row that has a target but no peer."""
    return [step, "", "", str(figure), *_verdict("", target, met=met)]


def capped(step: str, peer: str, theirs: Sample, ours: Sample, cap: float) -> list[str]:
    """Return a row in which geospec's figure should be at most `cap`, whatever the peer's."""
    ratio = ours.median / theirs.median
    verdict = _verdict(f"{ratio:.2f}× as much", f"≤ {cap:g} {ours.unit}", met=ours.median <= cap)
    return [step, peer, str(theirs), str(ours), *verdict]


def _verdict(ratio: str, target: str, *, met: bool) -> list[str]:
    return [ratio, target, "yes" if met else "**no**"]
