"""Runs a command with what the Python service tests need: Airflow, and OpenLineage's schemas.

Usage: with_tools.py COMMAND [ARGUMENT...]
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from hosting import installed, python_environment

AIRFLOW = ["apache-airflow==3.3.2", "duckdb==2.0.1"]
# OpenLineage's own packages hold no JSON Schema. This crate has its files, unchanged.
SCHEMAS = "datafusion-openlineage", "0.0.12"


def airflow() -> Path:
    return python_environment("airflow", AIRFLOW)


def copy_schemas(folder: Path) -> None:
    subprocess.check_output(["cargo", "info", "--quiet", "@".join(SCHEMAS)], cwd=folder.parent)
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    crate = next(home.glob(f"registry/src/*/{'-'.join(SCHEMAS)}"))
    shutil.copytree(crate / "tests/schemas/openlineage", folder, dirs_exist_ok=True)


def main(command: list[str]) -> int:
    variables = {
        "WEIRLINE_TEST_AIRFLOW": str(airflow() / "bin"),
        "WEIRLINE_TEST_OPENLINEAGE": str(installed("openlineage", SCHEMAS[1], copy_schemas)),
    }
    return subprocess.call(command, env=os.environ | variables)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
