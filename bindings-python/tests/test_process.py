"""The package in whole processes: the command, forks and imports."""

import json
import multiprocessing
import signal
import subprocess
import sys

import pytest

import weirline

COMMAND = [sys.executable, "-m", "weirline"]


def command(folder, *arguments):
    return subprocess.run([*COMMAND, *arguments], cwd=folder, capture_output=True, text=True)


def test_the_command_builds_the_example(bank):
    build = command(bank, "build", "--format", "json")
    assert build.returncode == 0, build.stdout + build.stderr
    assert json.loads(build.stdout)["success"]
    assert "account_id" in command(bank, "show", "-s", "account_balances").stdout


def test_the_commands_exit_status_tells_what_went_wrong(folder):
    (folder / "models/bad.sql").write_text("select no_such_column")
    assert command(folder, "run", "-s", "bad").returncode == 1
    assert command(folder, "no-such-verb").returncode == 2
    assert weirline.__version__ in command(folder, "--version").stdout


@pytest.mark.usefixtures("endless")
def test_the_command_answers_ctrl_c(folder):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    arguments = [*COMMAND, "run", "-s", "endless", "--debug"]
    with subprocess.Popen(arguments, cwd=folder, **pipes) as process:
        assert any("endless_hash" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        output = process.stdout.read()
    assert process.returncode > 0
    assert "cancelled" in output.lower()
    assert "Traceback" not in output


def test_a_build_imports_neither_duckdb_nor_pyarrow_and_prints_nothing(folder):
    (folder / "models/bad.sql").write_text("select no_such_column")
    script = """if True:
        import sys, weirline
        project = weirline.Project(".")
        project.build()
        project.query("select * from {{ ref('orders') }}").__arrow_c_stream__()
        print([name for name in ("duckdb", "_duckdb", "pyarrow") if name in sys.modules])
    """
    run = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)
    assert (run.stdout, run.stderr, run.returncode) == ("[]\n", "", 0)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_uses_its_parents_project_and_opens_its_own(project, folder):
    def child():
        project.reload()
        assert project.build(vars={"min_amount": 20}).success
        with weirline.Project(folder, target="memory") as own:
            assert own.build().success

    assert project.build().success
    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0
    assert project.show(inline="select total from {{ ref('revenue') }}").rows == [[50]]
