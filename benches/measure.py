"""Runs a program under test, off the network, and takes its time and peak memory."""

import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

STOPWATCH = Path(__file__).resolve().with_name("stopwatch.py")


class WorkNotDoneError(Exception):
    """A run failed or left something out, so its time means nothing."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Tool:
    """One side of the comparison."""

    program: Path
    python: Path | None  # an interpreter that can import it, if it is also a library
    libduckdb: Path
    repeats: int
    scratch: Path
    has_loopback: bool = False  # it needs a server, and so keeps the network

    @property
    def log(self) -> Path:
        """What the last run printed."""
        return self.scratch / "output.log"

    def run(
        self, project: Path, *arguments: str, program: Path | None = None, exits: int = 0
    ) -> Sample:
        command = [str(program or self.program), *arguments]
        report, log = self.scratch / "stopwatch.txt", self.log
        offline = [] if self.has_loopback else ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
        timed = [sys.executable, "-I", "-S", str(STOPWATCH), str(report)]
        os.sync()  # or this run pays for writing out the files of the one before
        with log.open("w") as output:
            status = subprocess.call(
                [*offline, *timed, *command],
                cwd=project,
                env=self._environment(project),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        if status != exits:
            ending = log.read_text(errors="replace")[-2000:]
            raise WorkNotDoneError(f"`{shlex.join(command)}` exited with {status}:\n{ending}")
        seconds, peak_bytes = report.read_text().split()
        return Sample(float(seconds), int(peak_bytes))

    def _environment(self, project: Path) -> dict[str, str]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("DBT_", "WEIRLINE_"))
        }
        return inherited | {
            "DO_NOT_TRACK": "1",
            "DBT_PROFILES_DIR": str(project),
            "DBT_LOG_PATH": str(self.scratch / "logs"),
            "WEIRLINE_DUCKDB_LIB": str(self.libduckdb),
            "LD_LIBRARY_PATH": str(self.libduckdb.parent),  # where dbt looks for DuckDB
        }
