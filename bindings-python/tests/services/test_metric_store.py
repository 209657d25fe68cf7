"""The metric store in a server that forks its workers."""

import os
import subprocess
import sys
import uuid

import pytest

FORKING = """
import os, sys, weirline
store = weirline.MetricStore(sys.argv[1], search_url=sys.argv[2] or None)
store.publish_metrics("m", "e", 1, {"n": 1})
if os.fork() == 0:
    store.publish_metrics("m", "e", 1, {"n": store.get_metrics("m", "e", [1])[1]["n"] + 1})
    sys.exit()
os.wait()
print(store.get_metrics("m", "e", [1]))
"""


@pytest.mark.parametrize("kind", ["sqlite", "mongodb"])
def test_a_forked_child_uses_its_parents_store(kind, tmp_path):
    server, search = os.environ["WEIRLINE_TEST_MONGODB"], os.environ["WEIRLINE_TEST_OPENSEARCH"]
    places = {
        "sqlite": [f"sqlite://{tmp_path}/m", ""],
        "mongodb": [f"{server}/t{uuid.uuid4().hex}", search],
    }
    said = subprocess.check_output([sys.executable, "-c", FORKING, *places[kind]], timeout=120)
    assert said.strip() == b"{1: {'n': 2}}"
