"""`ship`, `sync` and the metric store, and the example that has all three."""

import json
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

import weirline

ROOT = Path(__file__).resolve().parents[2]


def test_the_example_runs_from_events_to_a_served_metric(tmp_path, monkeypatch):
    built = shutil.ignore_patterns("*.duckdb", "*.sqlite*")
    cafe = shutil.copytree(ROOT / "docs/examples/cafe", tmp_path / "cafe", ignore=built)
    monkeypatch.setenv("CAFE_HASH_KEY", "0123456789abcdef")
    first, again = (
        subprocess.check_output([sys.executable, cafe / "pipeline.py"], text=True) for _ in "12"
    )
    assert first.startswith("3 new events; synced 2 and") and "Decimal('7.70')" in first
    assert again.startswith("0 new events; synced 0 and")

    (cafe / "node_modules").mkdir()
    (cafe / "node_modules/weirline").symlink_to(ROOT / "bindings-node")
    with subprocess.Popen(["node", cafe / "service.mjs", "0"], stdout=subprocess.PIPE) as service:
        try:
            base = f"http://127.0.0.1:{int(service.stdout.readline())}"
            get = build_opener(ProxyHandler({})).open
            assert json.load(get(f"{base}/customers/c1")) == {"orders": 2, "spent": "7.70"}
            assert json.load(get(f"{base}/regulars")) == ["c1"]
        finally:
            service.kill()
    served = weirline.MetricStore(cafe).get_metrics("loyalty", "customer", ["c1"])
    assert isinstance(served["c1"]["last_seen"], datetime)


def test_types_survive_and_filters_stay_data(tmp_path):
    values = {
        "big": -(2**63),
        "exact": Decimal("12345678901234567890.50"),
        "float": float("inf"),
        "day": date(2026, 2, 1),
        "time": datetime(2026, 2, 1, 3, 4, 5, 678901, tzinfo=UTC),
        "nothing": None,
        "$where": "x",
    }
    with weirline.MetricStore(f"sqlite://{tmp_path}/m.sqlite") as store:
        store.publish_metrics("m", "e", 7, values)
        store.publish_metrics("m", "e", 7, {"big": 0}, at=datetime(2000, 1, 1))
        assert store.get_metrics("m", "e", [7, 8]) == {7: values}
        assert store.get_metrics("m", "e", ["7"], ["day"]) == {"7": {"day": values["day"]}}
        where = {"big": {"lt": 0}, "$where": {"x", "y"}, "nothing": None}
        assert store.find_entities("m", "e", where) == weirline.EntityPage(["7"], None)
        with pytest.raises(ValueError, match="a range needs"):
            store.find_entities("m", "e", {"big": {"$ne": 1}})
        with pytest.raises(TypeError, match="must be lists"):
            store.get_metrics("m", "e", "7")
    with pytest.raises(weirline.WeirlineError, match="closed"):
        store.get_metrics("m", "e", [7])


def test_a_host_enriches_a_batch_in_which_some_events_are_bad(folder):
    settings = "events: {enrich: {user: {as: who}}, allow: [who.born]}"
    (folder / "weirline.yml").write_text(settings)
    event = {"id": 1, "type": "seen", "timestamp": datetime(2026, 1, 1), "payload": {"user": 5}}
    enrichers = {"user": lambda ids: {int(it): {"born": date(1990, 1, 2)} for it in ids}}
    with weirline.Project(folder, enrichers=enrichers) as project:
        shipped = project.ship([event, b"\xff", "\ud800", {"id": object()}])
        assert (shipped.stored, shipped.rejected) == (1, 3)
        shown = project.show(inline=f"select payload from {shipped.tables['seen']}")
        assert json.loads(shown.rows[0][0]) == {"who": {"born": "1990-01-02"}}
