"""A project that a host keeps for long, and shares."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import weirline


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_a_thousand_edits_do_not_grow_memory(folder):
    """Each edit is 50 KB, so keeping them would take 50 MB."""
    with weirline.Project(folder) as project:
        for round_ in range(1200):
            (folder / "models/edited.sql").write_text(
                f"select {{{{ {round_} }}}} -- {'x' * 50_000}"
            )
            project.reload()
            assert project.compile(select="edited")[0].sql.startswith(f"select {round_} ")
            if round_ == 200:
                settled = resident_bytes()
    assert resident_bytes() - settled < 25e6


def test_eight_threads_share_one_project(folder):
    (folder / "models/own.sql").write_text("select {{ var('n', 0) }} as n")

    def work(n):
        project.reload()
        assert project.compile(select="own", vars={"n": n})[0].sql == f"select {n} as n"
        return project.show(select="own", vars={"n": n}).rows[0][0]

    with weirline.Project(folder) as project, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(64))) == list(range(64))
