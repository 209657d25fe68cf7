"""What a page of the manual takes for granted, beyond the bank.

A scene runs in the project's folder. It may give the names that the page's Python uses.
"""

import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import duckdb

import weirline

SCENES = {}
EVENT = {"id": "e1", "type": "order_placed", "timestamp": "2026-03-02T08:01:00Z", "payload": {}}


def scene(*pages):
    def register(function):
        SCENES.update(dict.fromkeys(pages, function))
        return function

    return register


def execute(sql):
    with duckdb.connect("bank.duckdb") as connection:
        connection.execute(sql)


def write_models(**models):
    for name, sql in models.items():
        Path(f"models/{name}.sql").write_text(sql)


def build(select, target="dev"):
    with weirline.Project(".", target=target) as project:
        assert project.build(select=select).success


@scene("README", "python")
def nothing_built(_):
    for database in Path().glob("*.duckdb"):
        database.unlink()


@scene("alerts")
def a_request_from_slack(monkeypatch):
    monkeypatch.setenv("BANK_SLACK_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("BANK_SLACK_SECRET", "a signing secret")
    headers = {"X-Slack-Request-Timestamp": "0", "X-Slack-Signature": "v0=00"}
    return {"request": SimpleNamespace(body=b"", headers=headers), "Response": SimpleNamespace}


@scene("auto")
def a_table_of_payments(_):
    execute("""
        create schema events;
        create table events.payments as
        select account_id, occurred_at, loaded_at, amount_pence as amount from base_payments
    """)


@scene("base-events")
def a_table_of_events(_):
    execute("create schema raw; create table raw.card_taps as from main_raw.card_event")


@scene("check")
def a_misspelt_column(_):
    Path("weirline.yml").write_text("")
    shutil.copytree("looker", "../looker")
    write_models(
        payments="select 1 as id, 2 as amount",
        orders="select\n  id,\n  1 as quantity,\n  amuont\nfrom {{ ref('payments') }}",
    )


@scene("ci", "impact")
def a_pull_request(monkeypatch):
    monkeypatch.setenv("BASE", "origin/main")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    with Path("models/marts/card_spending.sql").open("a") as model:
        model.write("having count(*) > 1\n")


@scene("diff")
def two_tables_of_orders(_):
    write_models(orders="{{ config(materialized='table', unique_key='id') }} select 1 as id")
    execute("""
        create table orders (id integer, amount integer, note text);
        insert into orders values
            (1, 10, null), (2, 20, null), (3, 30, null), (4, 40, ''), (6, 60, null), (7, 70, null);
        create schema archive;
        create table archive.orders (id integer, amount bigint, note text, tax integer);
        insert into archive.orders (id, amount, note) values
            (1, 10, null), (2, 21, 'late'), (3, 31, null), (5, 50, 'gift card'),
            (6, 60, null), (7, 70, null);
    """)


@scene("events")
def a_batch_of_events(_):
    Path("events.jsonl").write_text(json.dumps(EVENT))
    return {"messages": [EVENT], "consumer": Mock()}


@scene("history")
def a_stray_table(_):
    execute("create table old_copy as from account_balances")


@scene("moving-from-dbt")
def a_trial_target(_):
    with Path("profiles.yml").open("a") as profiles:
        profiles.write("    trial: {type: duckdb, path: bank_prod.duckdb, schema: trial}\n")


@scene("online-metrics", "python-models")
def a_model_of_orders(_):
    write_models(orders="select 1 as id, 7 as customer_id, 5 as amount")
    build("orders")


@scene("own-connections")
def a_driver_that_is_never_asked(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", SimpleNamespace())


@scene("production-data")
def a_chain_in_production(_):
    children = {b: f"select * from {{{{ ref('{a}') }}}}" for a, b in ("ab", "bc", "cd")}
    write_models(a="select 1 as id", **children)
    build("a+", target="prod")


@scene("seeds")
def a_seed_of_customers(_):
    Path("seeds/customers.csv").write_text("joined,balance\n2026-01-02,1.50\n")


@scene("selection")
def the_artifacts_of_production(_):
    with weirline.Project(".", target_path="prod-artifacts") as project:
        project.parse(write_artifacts=True)
    write_models(slow="{{ config(tags=['slow']) }} select 1 as id")


@scene("sqlfluff")
def one_model_and_a_draft(_):
    """The bank's own models are held to fewer rules than the default."""
    Path(".sqlfluffignore").write_text("models/*/\n")
    write_models(orders="select account_id from {{ ref('base_payments') }}\n")
    Path("draft").write_text("select  1 as id\n")
