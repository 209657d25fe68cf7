"""Runs a command while the servers that the service tests need are up on loopback.

Usage: with_servers.py COMMAND [ARGUMENT...]
"""

import os
import signal
import subprocess
import sys

import postgres


def main(command: list[str]) -> int:
    # A plain termination would skip the clean-up, and leave the servers running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # libpq's variables could lead a client to another server.
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]
    with postgres.server() as variables:
        return subprocess.call(command, env=os.environ | variables)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
