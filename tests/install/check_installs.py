"""Installs weirline in each of the ways that users do, and builds the example with each.

`make test-install` runs it. The two installs from git take the last commit, not the work tree.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

USE_PYTHON = """
import importlib.resources, weirline
files = importlib.resources.files("weirline")
assert (files / "py.typed").is_file() and (files / "_native.pyi").is_file()
assert weirline.Project(".").build().success
"""
USE_NODE = """
import assert from "node:assert";
import { Project } from "weirline";
const project = await Project.open(".");
assert((await project.build()).success);
assert((await project.query("select * from {{ ref('account_balances') }}")).numRows > 0);
"""
CARGO_TOML = """
[package]
name = "weirline-user"
edition = "2024"

[dependencies]
weirline = {{ git = "{url}", rev = "{commit}" }}

[profile.dev]
debug = false
"""


def run(folder: Path, *command: str | Path, **variables: str) -> None:
    subprocess.run(command, cwd=folder, env=os.environ | variables, check=True)


def example(scratch: Path, name: str) -> Path:
    built = shutil.ignore_patterns("target", "*.duckdb", "*.wal")
    return shutil.copytree(ROOT / "docs/examples/bank", scratch / name, ignore=built)


def check_pip(folder: Path, requirement: str, profile: str) -> None:
    programs = folder.with_suffix(".venv") / "bin"
    run(folder, sys.executable, "-m", "venv", programs.parent)
    install = [str(programs / "pip"), "install", "--quiet", requirement]
    run(folder, *install, MATURIN_PEP517_ARGS=f"--profile {profile}")
    run(folder, programs / "weirline", "build")
    run(folder, programs / "python", "-c", USE_PYTHON)


def check_npm(folder: Path, tarball: Path) -> None:
    (folder / "package.json").write_text("{}")
    run(folder, "npm", "install", tarball)
    run(folder, folder / "node_modules/.bin/weirline", "build")
    run(folder, "node", "--input-type=module", "--eval", USE_NODE)


def check_cargo(folder: Path, commit: str, profile: str, duckdb: str) -> None:
    (folder / "Cargo.toml").write_text(CARGO_TOML.format(url=ROOT.as_uri(), commit=commit))
    (folder / "src").mkdir()
    shutil.copy(Path(__file__).with_name("main.rs"), folder / "src")
    run(folder, "cargo", "run", "--profile", profile, WEIRLINE_DUCKDB_LIB=duckdb)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packages", type=Path, required=True, help="where `make packages` wrote")
    parser.add_argument("--profile", default="release", help="the cargo profile")
    arguments = parser.parse_args()
    profile = arguments.profile
    [wheel] = arguments.packages.resolve().glob("*.whl")
    [tarball] = arguments.packages.resolve().glob("*.tgz")
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    # The packages have to find DuckDB by themselves.
    duckdb = os.environ.pop("WEIRLINE_DUCKDB_LIB")

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        check_pip(example(scratch, "wheel"), str(wheel), profile)
        check_npm(example(scratch, "tarball"), tarball)
        check_cargo(example(scratch, "crate"), commit, profile, duckdb)
        check_pip(example(scratch, "git"), f"git+{ROOT.as_uri()}@{commit}", profile)
    print("The wheel, the tarball, the crate and pip's install from git each built the example.")


if __name__ == "__main__":
    main()
