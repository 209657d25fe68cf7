"""Runs a command while the servers that the service tests need are up on loopback.

Usage: with_servers.py [--only-postgres] COMMAND [ARGUMENT...]
"""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import bigquery
import postgres
import snowflake
import trino


def main(command: list[str]) -> int:
    # A plain termination would skip the clean-up, and leave the servers running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # libpq's variables could lead a client to another server.
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]
    servers = [postgres.server, trino.server, bigquery.server, snowflake.server]
    if command[0] == "--only-postgres":
        servers, command = servers[:1], command[1:]
    with ExitStack() as running:
        variables = dict(os.environ)
        for server in servers:
            variables |= running.enter_context(server())
        return subprocess.call(command, env=variables)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
