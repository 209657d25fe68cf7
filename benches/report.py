"""Judges measurements against their targets, and lays them out as Markdown."""

import os
import platform
import statistics
from dataclasses import dataclass
from pathlib import Path

from measure import Sample
from works import Work

HEADER = """\
| Work | Models | weirline | Peer | Times faster | Target | Holds |
|---|--:|--:|--:|--:|---|---|"""


def median_seconds(samples: list[Sample]) -> float:
    return statistics.median(sample.seconds for sample in samples)


def peak_megabytes(samples: list[Sample]) -> float:
    return max(sample.peak_bytes for sample in samples) / 1e6


@dataclass(frozen=True)
class Comparison:
    work: Work
    models: int
    ours: list[Sample]
    theirs: list[Sample]

    @property
    def ratio(self) -> float:
        return median_seconds(self.theirs) / median_seconds(self.ours)

    @property
    def holds(self) -> bool:
        limit = self.work.under_megabytes
        fits = limit is None or peak_megabytes(self.ours) < limit
        return fits and self.ratio >= self.work.times_faster


def cost(samples: list[Sample]) -> str:
    seconds = median_seconds(samples)
    time = f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"
    return f"{time}, {peak_megabytes(samples):,.0f} MB"


def row(comparison: Comparison) -> str:
    work = comparison.work
    target = f"{work.times_faster:g} times"
    if work.under_megabytes is not None:
        target += f", under {work.under_megabytes} MB"
    cells = [
        work.title,
        f"{comparison.models:,}",
        cost(comparison.ours),
        cost(comparison.theirs),
        f"{comparison.ratio:.1f}",
        target,
        "yes" if comparison.holds else "**no**",
    ]
    return f"| {' | '.join(cells)} |"


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    processor = next(models, platform.machine())
    cores = len(os.sched_getaffinity(0))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    return f"{processor}, {cores} cores, {memory:.0f} GB, Linux {platform.release()}"


def markdown(comparisons: list[Comparison]) -> str:
    footer = f"Median wall time and highest peak memory, on {hardware()}."
    return "\n".join([HEADER, *map(row, comparisons), "", footer])
