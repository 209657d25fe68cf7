#!/usr/bin/env python3
"""Times `docs generate` beside dbt's `parse`, and measures the site in Chromium.

Exit status: 0 every target is met; 1 one is not.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Sample, Tool
from report import hardware

HERE = Path(__file__).resolve().parent


def cold(tool: Tool, project: Path, *arguments: str) -> Sample:
    samples = []
    for _ in range(tool.repeats):
        shutil.rmtree(project / "target", ignore_errors=True)
        samples.append(tool.run(project, *arguments))
    seconds = statistics.median(it.seconds for it in samples)
    return Sample(seconds, max(it.peak_bytes for it in samples))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for program in ("--weirline", "--dbt", "--libduckdb"):
        parser.add_argument(program, type=Path, required=True)
    parser.add_argument("--models", type=int, default=12_000)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="weirline-bench-") as name:
        scratch, project = Path(name), Path(name) / "large"
        making = [
            f"{HERE}/make_large_project.py",
            str(project),
            f"--models={given.models}",
            "--no-data",
        ]
        subprocess.run([sys.executable, *making], check=True, stdout=subprocess.DEVNULL)
        peer = cold(Tool(given.dbt, None, given.libduckdb, 1, scratch), project, "parse")
        ours = Tool(given.weirline, None, given.libduckdb, given.repeats, scratch)
        own = cold(ours, project, "docs", "generate")
        browsing = HERE.parent / "core/catalog/test/measure.mjs"
        seen = json.loads(subprocess.check_output(["node", browsing, project / "target/docs"]))
    assert seen["models"] == given.models, "the site lacks models"
    rows = [
        ("`docs generate`, in seconds, against dbt's `parse`", own.seconds, peer.seconds),
        ("The first page, in KB", seen["first"] / 1000, 500),
        ("The heaviest model's page, in KB more", seen["model"] / 1000, 200),
        ("The slowest keystroke, in ms", seen["keystroke"], 50),
    ]
    print("| Measure | weirline | Must be under |\n|---|--:|--:|")
    for label, value, most in rows:
        print(f"| {label} | {value:.1f} | {most:.1f} |")
    print(
        f"\nPeak memory is {own.peak_bytes / 1e6:.0f} MB, and dbt's {peer.peak_bytes / 1e6:.0f} MB."
    )
    print(f"The search index is {seen['index'] / 1000:.0f} KB. On {hardware()}.")
    return int(any(value >= most for _, value, most in rows))


if __name__ == "__main__":
    sys.exit(main())
