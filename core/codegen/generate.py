"""Writes the verbs' Python and TypeScript surfaces and their reference, for `make generate`."""

import argparse
import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import api
import write_python
import write_reference
import write_typescript

ROOT = Path(__file__).resolve().parents[2]
PYTHON = ROOT / "bindings-python/python/weirline"
NODE = ROOT / "bindings-node"


def describe() -> api.Api:
    """Asks the compiled module alone: the package around it needs what this script writes."""
    spec = importlib.util.spec_from_file_location("_native", PYTHON / "_native.abi3.so")
    assert spec is not None and spec.loader is not None
    native = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(native)
    return api.read(json.loads(native.describe()))


def pipe(text: str, command: list[str], folder: Path) -> str:
    return subprocess.check_output(command, input=text, cwd=folder, encoding="utf-8")


def tidy_python(path: Path, text: str) -> str:
    ruff = [sys.executable, "-m", "ruff", "--quiet"]
    source = ["--stdin-filename", str(path)]
    text = pipe(text, [*ruff, "check", "--fix-only", "--select", "F401,I,RUF022", *source], ROOT)
    return pipe(text, [*ruff, "format", *source], ROOT)


def tidy_typescript(path: Path, text: str) -> str:
    biome = str(NODE / "node_modules/.bin/biome")
    return pipe(text, [biome, "format", f"--stdin-file-path={path.relative_to(NODE)}"], NODE)


def generate() -> dict[Path, str]:
    description = describe()
    files = {ROOT / "docs/reference.md": write_reference.write(description)}
    for name, text in write_python.write(description).items():
        path = PYTHON / "_generated" / name
        files[path] = tidy_python(path, text)
    for name, text in write_typescript.write(description).items():
        path = NODE / "lib/generated" / name
        files[path] = tidy_typescript(path, text)
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a file is out of date")
    check = parser.parse_args().check
    for path, text in generate().items():
        if path.exists() and path.read_text(encoding="utf-8") == text:
            continue
        if check:
            sys.exit(f"{path.relative_to(ROOT)} is out of date: run `make generate`")
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
