"""What every scratch server needs: a place to be installed, a port, and a process that ends."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weirline/services"
LONGEST_START = 180


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def installed(name: str, version: str, install: Callable[[Path], None]) -> Path:
    """A folder in the cache, which `install` fills unless it holds this version."""
    folder = CACHE / name
    receipt = folder / "installed.txt"
    if not receipt.exists() or receipt.read_text() != version:
        install(folder)
        receipt.write_text(version)
    return folder


def python_environment(name: str, requirements: Sequence[str]) -> Path:
    def install(folder: Path) -> None:
        subprocess.check_call([sys.executable, "-m", "venv", "--clear", folder])
        subprocess.check_call([folder / "bin/pip", "install", "--quiet", *requirements])

    return installed(name, " ".join(requirements), install)


@contextmanager
def process(
    command: Sequence[str | Path], folder: Path, env: dict[str, str], is_ready: Callable[[], bool]
) -> Iterator[None]:
    """Runs a server with `folder` as its home, and its output in `folder`/server.log."""
    log = folder / "server.log"
    variables = {"PATH": os.environ["PATH"], "HOME": str(folder)} | env
    with log.open("w") as output:
        server = subprocess.Popen(
            command, cwd=folder, env=variables, stdout=output, stderr=output, process_group=0
        )
    try:
        deadline = time.monotonic() + LONGEST_START
        while not is_ready():
            if server.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"{command[0]} did not start:\n{log.read_text()[-4000:]}")
            time.sleep(0.2)
        yield
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def install_from_debian(*packages: str) -> None:
    """Does nothing on a system without apt."""
    if shutil.which("apt-get"):
        elevated = [] if os.geteuid() == 0 else ["sudo"]
        apt = [*elevated, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet", "--yes"]
        subprocess.check_call([*apt, "update"])
        subprocess.check_call([*apt, "install", "--no-install-recommends", *packages])


def conda_environment(name: str, package: str) -> Path:
    def install(folder: Path) -> None:
        if not shutil.which("micromamba"):
            raise SystemExit(f"{name} is installed from conda-forge: put micromamba on the PATH")
        creation = ["micromamba", "create", "--quiet", "--yes", "--prefix", str(folder)]
        subprocess.check_call(
            [*creation, "--override-channels", "--channel", "conda-forge", package]
        )

    return installed(name, package, install)
