"""Runs the manual's examples, as they stand in its Markdown, on copies of the bank.

A page is one test. Its blocks run in order, after its scene in manual_scenes.py, if it has one.
"""

import ast
import asyncio
import itertools
import logging
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import yaml

import weirline
from conftest import BUILT, ROOT
from manual_scenes import SCENES

BANK = "docs/examples/bank"
PAGES = [
    "README.md",
    f"{BANK}/README.md",
    *sorted(f"docs/{it.name}" for it in ROOT.glob("docs/*.md")),
]
FENCE = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```$", re.MULTILINE)

OTHER_LANGUAGES = {
    "js": "bindings-node/test/manual.test.mjs runs it",
    "rust,no_run": "it is a doctest of the crate",
    "text": "it is a diagram, or output",
    "csv": "it is data",
    "json": "it is data",
}
# Blocks and commands, by how they start.
NOT_RUN = {
    "make ": "it builds the packages",
    "pip install ": "`make test-install` installs the wheel",
    "npm install ": "`make test-install` installs the tarball",
    "dbt ": "it needs dbt",
    "python tests/compare_with_dbt.py ": "it needs dbt",
    "packages:": "it downloads from hosts that do not exist",
    "# dags/analytics.py": "it needs Airflow, in which services/test_airflow.py loads such a file",
}
FLAGS_ONLY = {
    "weirline compat --state ": "it needs the artifacts of dbt",
    "weirline docs serve": "it serves until it is stopped",
    "weirline diff orders orders --target-a pg ": "it needs PostgreSQL",
    "weirline monitor mark ": "the id is that of an anomaly in an alert",
}
# These are shown finding something, so they exit with 1.
FINDS = {
    (f"{BANK}/README.md", "weirline incidents"),
    ("docs/check.md", "weirline check"),
    ("docs/check.md", "weirline check --base origin/main"),
    ("docs/diff.md", "weirline diff orders archive.orders"),
}


def blocks(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    found = [(language, textwrap.dedent(code)) for _, language, code in FENCE.findall(text)]
    assert text.count("```") == 2 * len(found), f"{page} has a fence that is not understood"
    return found


def shell(command):
    done = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8", timeout=120)
    print(f"$ {command}\n{done.stdout}{done.stderr}")
    return done


def build(names):
    """Twice, since an incremental model's second run is another query."""
    with weirline.Project(".") as project:
        for _ in range(2):
            result = project.build(select=names, warn_error=True)
            assert result.success, [it.message for it in result.results]


class Reader:
    """Does what a page says. A method for each language takes one block."""

    def __init__(self, page, home, names):
        self.page, self.home, self.names = page, home, names
        self.numbers = itertools.count()

    def command(self, command):
        if command.startswith(tuple(NOT_RUN)):
            return None
        if command.startswith("cd "):
            return os.chdir(Path(command.removeprefix("cd ")).expanduser())
        if command.startswith(tuple(FLAGS_ONLY)):
            command += " --help"
        done = shell(command)
        assert done.returncode == ((self.page, command) in FINDS), command
        return done.stdout

    def sh(self, code):
        for line in code.splitlines():
            for command in line.partition(" #")[0].split(" && "):
                self.command(command.strip())

    def console(self, code):
        command, _, output = code.removeprefix("$ ").partition("\n")
        assert self.command(command) == output

    def python(self, code):
        if code.startswith("def model("):
            Path("models/example.py").write_text(code)
            return build("example")
        program = compile(code, self.page, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        with weirline.Project(".") as project, pytest.MonkeyPatch.context() as patch:
            patch.chdir(self.home)
            self.names |= {"weirline": weirline, "project": project}
            if coroutine := eval(program, self.names):
                asyncio.run(coroutine)
        return None

    def sql(self, code):
        """A model, or several that each start with their path."""
        if not code.startswith("-- models/"):
            code = f"-- models/example_{next(self.numbers)}.sql\n{code}"
        parts = re.split(r"^-- (models/\S+)\n", code, flags=re.MULTILINE)
        models = dict(zip(map(Path, parts[1::2]), parts[2::2], strict=True))
        for path, text in models.items():
            path.write_text(text)
        build([path.stem for path in models])

    def ini(self, code):
        Path(code.splitlines()[0].removeprefix("# ")).write_text(code)

    def yaml(self, code):
        """What names a server is only loaded, and is gone before anything runs."""
        value = yaml.safe_load(code)
        name = code.splitlines()[0].removeprefix("# ")
        if name in (".github/workflows/weirline.yml", ".gitlab-ci.yml"):
            self.sh("\n".join(re.findall(r"(?:run:|-|&&) (weirline .*)", code)))
        elif name == "weirline.yml":
            load_with(name, code)
        elif name == "dbt_project.yml":
            load_with(name, f"name: bank\nprofile: bank\n{code}")
        elif name == "selectors.yml":
            Path(name).write_text(code)
            self.command(f"weirline ls --selector {value['selectors'][0]['name']}")
        elif value.keys() <= {"sources", "seeds", "models"}:
            Path("models/example.yml").write_text(code)
            self.command("weirline parse --warn-error")
        elif "extensions" in value:
            output = {"type": "duckdb", "path": "bank.duckdb"} | value
            load_with(
                "profiles.yml", yaml.dump({"bank": {"target": "dev", "outputs": {"dev": output}}})
            )
        else:
            [profile] = value
            load_with("profiles.yml", code, profile=profile)


def load_with(name, text, **options):
    env = dict.fromkeys(re.findall(r"env_var\('+(\w+)", text), "http://127.0.0.1:1/example")
    before = Path(name).read_text()
    Path(name).write_text(text)
    with weirline.Project(".", env=env, **options) as project:
        project.parse(warn_error=True)
    Path(name).write_text(before)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A home with the command and the bank, which is in git and built in both targets."""
    home = tmp_path_factory.mktemp("manual")
    bank = shutil.copytree(ROOT / BANK, home / BANK, ignore=BUILT)
    (home / "analytics").symlink_to(BANK)
    for name in ("weirline", "sqlfluff"):
        (home / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -m {name} "$@"\n')
        (home / name).chmod(0o755)
    commit = "git -c user.name=Reader -c user.email=reader@example.com commit -qm Start"
    git = f"git init -q && git add . && {commit} && git update-ref refs/remotes/origin/main HEAD"
    subprocess.run(git, shell=True, cwd=bank, check=True)
    for target in ("dev", "prod"):
        with weirline.Project(bank, target=target) as project:
            assert project.build().success
    return home


@pytest.fixture
def home(checkout, tmp_path, monkeypatch, entry_points):
    home = shutil.copytree(checkout, tmp_path / "home", symlinks=True)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", str(home), prepend=os.pathsep)
    # Otherwise a misspelt model would select nothing, and succeed.
    monkeypatch.setenv("DBT_WARN_ERROR_OPTIONS", "{error: [NoNodesForSelectionCriteria]}")
    monkeypatch.chdir(home / BANK)
    return home


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_the_examples_of_a_page_work(page, home, monkeypatch, caplog):
    reader = Reader(page, home, SCENES.get(Path(page).stem, lambda _: None)(monkeypatch) or {})
    # A page may declare a source after the model that reads it.
    for language, code in sorted(blocks(page), key=lambda block: block[0] != "yaml"):
        if language in OTHER_LANGUAGES or (language != "sh" and code.startswith(tuple(NOT_RUN))):
            continue
        print(code)
        assert hasattr(reader, language), f"nothing runs a block of {language!r}"
        monkeypatch.chdir(home / BANK)
        getattr(reader, language)(code)
        # A failed node is a result, which an example need not look at.
        assert not [it.message for it in caplog.records if it.levelno >= logging.WARNING]


def test_every_exception_is_still_needed():
    lines = [line for page in PAGES for _, code in blocks(page) for line in code.splitlines()]
    commands = [command for line in lines for command in line.split(" && ")]
    for start in NOT_RUN | FLAGS_ONLY:
        assert any(command.startswith(start) for command in commands), start


def test_the_page_of_the_command_line_has_every_verb_and_flag(home):
    def listed(verb, title, pattern):
        section = shell(f"weirline {verb} --help").stdout.partition(f"\n{title}:\n")[2]
        return re.findall(pattern, section.partition("\n\n")[0], re.MULTILINE)

    verbs = [verb for verb in listed("", "Commands", r"^  ([\w-]+)") if verb != "help"]
    flags = {it for verb in verbs for it in listed(verb, "Options", r"^ {2,6}(?:-\w, )?(--[\w-]+)")}
    page = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
    written = re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", page)))
    assert {*verbs, *flags} - {*written} == {"--version"}
