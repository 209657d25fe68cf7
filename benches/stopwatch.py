"""Run a command, write its wall time and peak memory to a file, and exit as it did.

Usage: stopwatch.py REPORT PROGRAM [ARGUMENT...]

This is a process of its own because Linux starts a child's peak memory at its parent's, and
the benchmark grows large when it reads a manifest.
"""

import os
import sys
import time


def main() -> int:
    report, *command = sys.argv[1:]
    start = time.perf_counter()
    child = os.posix_spawn(command[0], command, os.environ)
    _, status, usage = os.wait4(child, 0)
    seconds = time.perf_counter() - start
    with open(report, "w") as file:
        print(seconds, usage.ru_maxrss * 1024, file=file)
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main())
