"""Edit a model of a loaded project again and again, and time each reload and compile.

Usage, from the project's folder: edit_loop.py MODEL_FILE EDITS REPORT
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path


def edits(model: Path, count: int) -> Iterator[str]:
    """Give the model a new filter `count` times, yielding the filter's text; then restore it."""
    original = model.read_text()
    try:
        for number in range(count):
            condition = f"where event_id <> {1_000_000 + number}"
            model.write_text(f"{original}{condition}\n")
            yield condition
    finally:
        model.write_text(original)


def main() -> None:
    import weirline  # here, because the benchmark imports `edits` under another interpreter

    model, count, report = Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
    times = []
    with weirline.Project(".") as project:
        for condition in edits(model, count):
            start = time.perf_counter()
            project.reload()
            sql = project.compile(select=model.stem)[0].sql
            times.append(time.perf_counter() - start)
            if condition not in sql:
                sys.exit(f"the compiled SQL of {model.stem} lacks `{condition}`")
    report.write_text(json.dumps(times))


if __name__ == "__main__":
    main()
