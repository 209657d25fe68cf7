"""The `weirline` command."""

import sys

from weirline import _native
from weirline._options import duckdb_library, snowflake_library


def main() -> int:
    """Runs the command with this process's arguments, and gives its exit status."""
    return _native.main(["weirline", *sys.argv[1:]], duckdb_library(), snowflake_library())


if __name__ == "__main__":
    sys.exit(main())
