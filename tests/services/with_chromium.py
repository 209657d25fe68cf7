"""Runs a command with the path of Chromium in WEIRLINE_TEST_CHROMIUM, installing it if need be.

Usage: with_chromium.py COMMAND [ARGUMENT...]
"""

import os
import shutil
import subprocess
import sys

from hosting import install_from_debian

VARIABLE = "WEIRLINE_TEST_CHROMIUM"


def main(command: list[str]) -> int:
    if VARIABLE not in os.environ and not shutil.which("chromium"):
        install_from_debian("chromium", "fonts-dejavu-core")
    if not (browser := os.environ.get(VARIABLE) or shutil.which("chromium")):
        raise SystemExit(f"install Chromium, and set {VARIABLE} to its program")
    return subprocess.call(command, env=os.environ | {VARIABLE: browser})


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
