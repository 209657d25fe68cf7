"""A scratch Trino on loopback, in which each test makes an Iceberg catalog in a folder."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hosting import conda_environment, free_port, process

PACKAGE = "trino-server=434"

FILES = {
    "config.properties": """
coordinator=true
catalog.management=dynamic
catalog.store=memory
node-scheduler.include-coordinator=true
http-server.http.port={port}
discovery.uri=http://127.0.0.1:{port}
http-server.log.enabled=false
query.max-history=20
query.min-expire-age=10s
task.concurrency=1
task.min-writer-count=1
task.max-writer-count=1
""",
    "node.properties": """
node.environment=tests
node.id=only
node.bind-ip=127.0.0.1
node.internal-address=127.0.0.1
plugin.dir={folder}/plugin
""",
    "jvm.config": """
-Xmx3G
-XX:TieredStopAtLevel=1
-XX:ReservedCodeCacheSize=400m
-XX:+UseParallelGC
-Djdk.attach.allowAttachSelf=true
""",
    "log.properties": "io.trino=WARN\nio.trino.server.Server=INFO\norg.apache.iceberg=WARN\n",
}


@contextmanager
def server() -> Iterator[dict[str, str]]:
    """Gives the environment variables by which the tests find the server."""
    home, port = conda_environment("trino", PACKAGE), free_port()
    with tempfile.TemporaryDirectory(prefix="weirline-trino-") as name:
        folder = Path(name)
        for path in ["etc", "plugin"]:
            (folder / path).mkdir()
        for path, text in FILES.items():
            (folder / "etc" / path).write_text(text.format(port=port, folder=folder))
        (folder / "plugin/iceberg").symlink_to(home / "opt/trino-server/plugin/iceberg")

        def has_started() -> bool:
            return "SERVER STARTED" in (folder / "server.log").read_text()

        launcher = home / "opt/trino-server/bin/launcher.py"
        command: list[str | Path] = [sys.executable, launcher, "run"]
        command += ["--etc-dir", folder / "etc", "--data-dir", folder / "data"]
        with process(command, folder, {"PATH": str(home / "lib/jvm/bin")}, has_started):
            yield {"WEIRLINE_TEST_TRINO_PORT": str(port)}
