"""Runs a command while the servers that the service tests need are up on loopback.

Usage: with_servers.py [--only=NAME,...] COMMAND [ARGUMENT...]
"""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import bigquery
import metric_store
import postgres
import snowflake
import trino

SERVERS = {
    "postgres": postgres.server,
    "trino": trino.server,
    "bigquery": bigquery.server,
    "snowflake": snowflake.server,
    "mongodb": metric_store.mongodb,
    "opensearch": metric_store.opensearch,
}


def main(command: list[str]) -> int:
    # A plain termination would skip the clean-up, and leave the servers running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # libpq's variables could lead a client to another server.
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]
    names = list(SERVERS)
    if command[0].startswith("--only="):
        names, command = command[0].removeprefix("--only=").split(","), command[1:]
    with ExitStack() as running:
        variables = dict(os.environ)
        for name in names:
            variables |= running.enter_context(SERVERS[name]())
        return subprocess.call(command, env=variables)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
