"""The example's OpenLineage events, against the specification's schemas."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

import weirline


@pytest.fixture
def events(bank):
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if (self.path, self.headers["Authorization"]) == ("/api/v1/lineage", "Bearer key1234"):
                heard.append(json.loads(body))
            self.send_response(201)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        (bank / "weirline.yml").write_text(
            f"openlineage: {{url: {url}, api_key: key1234, targets: dev}}"
        )
        threading.Thread(target=server.serve_forever).start()
        yield heard
        server.shutdown()


def facets(value):
    if isinstance(value, dict):
        yield from [value] if "_schemaURL" in value else facets(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from facets(item)


def test_every_event_and_facet_is_valid_and_columns_are_traced(bank, events):
    (bank / "models/broken.sql").write_text("select nothing")
    with weirline.Project(bank) as project:
        project.build()
    files = Path(os.environ["WEIRLINE_TEST_OPENLINEAGE"]).rglob("*.json")
    schemas = [json.loads(it.read_text()) for it in files]
    registry = Registry().with_resources((it["$id"], Resource.from_contents(it)) for it in schemas)
    checked = [(it["schemaURL"], it) for it in events] + [
        (it["_schemaURL"], it) for it in facets(events)
    ]
    for url, value in checked:
        formats = Draft202012Validator.FORMAT_CHECKER
        Draft202012Validator({"$ref": url}, registry=registry, format_checker=formats).validate(
            value
        )

    ends = {it["job"]["name"]: it for it in events if it["eventType"] != "START"}
    assert len(events) == 2 * len(ends) > 30
    assert [ends[it]["eventType"] for it in ["bank.build", "model.bank.broken"]] == ["FAIL"] * 2
    columns = ends["model.bank.account_balances"]["outputs"][0]["facets"]["columnLineage"]["fields"]
    # By way of an ephemeral model.
    inputs = [(it["name"], it["field"]) for it in columns["balance"]["inputFields"]]
    assert ("bank.main.base_payments", "amount_pence") in inputs
