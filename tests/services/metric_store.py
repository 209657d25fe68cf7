"""A scratch MongoDB and a scratch OpenSearch on loopback."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hosting import conda_environment, free_port, is_listening, process


@contextmanager
def mongodb() -> Iterator[dict[str, str]]:
    home, port = conda_environment("mongodb", "mongodb=8.3"), free_port()
    with tempfile.TemporaryDirectory(prefix="weirline-mongodb-") as name:
        command = [f"{home}/bin/mongod", f"--dbpath={name}", "--nounixsocket", "--quiet"]
        command += ["--bind_ip=127.0.0.1", f"--port={port}", "--wiredTigerCacheSizeGB=1"]
        with process(command, Path(name), {}, lambda: is_listening(port)):
            yield {"WEIRLINE_TEST_MONGODB": f"mongodb://127.0.0.1:{port}"}


@contextmanager
def opensearch() -> Iterator[dict[str, str]]:
    home, port = conda_environment("opensearch", "opensearch=3.5"), free_port()
    with tempfile.TemporaryDirectory(prefix="weirline-opensearch-") as name:
        folder = Path(name)
        shutil.copytree(home / "libexec/opensearch", folder, dirs_exist_ok=True)
        java = home / "lib/jvm"
        for path in ["logs", "plugins"]:
            (folder / path).mkdir(exist_ok=True)
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        command = [f"{folder}/bin/opensearch", *(f"-E{k}={it}" for k, it in settings.items())]
        # It refuses to run as root, and the other user may not be let into root's cache.
        if os.geteuid() == 0:
            java = shutil.copytree(java, folder / "jvm", ignore_dangling_symlinks=True)
            shutil.copy(home / "lib/libz.so.1", java / "lib")
            for owned in [folder, *folder.rglob("*")]:
                shutil.chown(owned, "nobody")
            command = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", *command]
        env = {"OPENSEARCH_JAVA_HOME": str(java), "OPENSEARCH_JAVA_OPTS": "-Xms1g -Xmx1g"}

        def has_started() -> bool:
            return "indices into cluster_state" in (folder / "server.log").read_text()

        with process(command, folder, env, has_started):
            yield {"WEIRLINE_TEST_OPENSEARCH": f"http://127.0.0.1:{port}"}
