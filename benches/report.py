"""Judges measurements against their targets, and lays them out as Markdown."""

import os
import platform
import statistics
from dataclasses import dataclass
from pathlib import Path

from measure import Sample
from works import Faster, Within, Work

HEADER = """\
| Work | Models | weirline | Peer | Ratio | Target | Holds |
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
    def time_ratio(self) -> float:
        return median_seconds(self.ours) / median_seconds(self.theirs)

    @property
    def memory_ratio(self) -> float:
        return peak_megabytes(self.ours) / peak_megabytes(self.theirs)

    @property
    def holds(self) -> bool:
        match self.work.target:
            case Faster(times, limit):
                fits = limit is None or peak_megabytes(self.ours) < limit
                return fits and 1 / self.time_ratio >= times
            case Within(times, also_in_memory):
                fits = not also_in_memory or self.memory_ratio <= times
                return fits and self.time_ratio <= times

    def ratio_and_target(self) -> list[str]:
        match self.work.target:
            case Faster(times, limit):
                memory = f", under {limit} MB" if limit else ""
                return [f"{1 / self.time_ratio:.1f} times faster", f"{times:g} times{memory}"]
            case Within(times, also_in_memory):
                memory = f", {self.memory_ratio:.1f} the memory" if also_in_memory else ""
                return [f"{self.time_ratio:.2f} times the time{memory}", f"At most {times:g}"]


def cost(samples: list[Sample]) -> str:
    seconds = median_seconds(samples)
    time = f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"
    return f"{time}, {peak_megabytes(samples):,.0f} MB"


def row(comparison: Comparison) -> str:
    cells = [
        comparison.work.title,
        f"{comparison.models:,}",
        cost(comparison.ours),
        cost(comparison.theirs),
        *comparison.ratio_and_target(),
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
