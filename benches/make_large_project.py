#!/usr/bin/env python3
"""Write a synthetic dbt project of a bank's size, and the DuckDB file it reads.

The default is 4,700 models and about 600,000 lines of SQL, in four layers, with
macros, column docs and tests. The same seed gives the same project. Needs the
`duckdb` package unless --no-data is given.
"""

import argparse
import random
from pathlib import Path

TEAMS = ["payments", "lending", "fincrime", "growth", "ops", "savings", "cards", "finance"]
LAYERS = [("base", 0.25), ("int", 0.35), ("fct", 0.25), ("mart", 0.15)]
MEASURES = [f"m{i:02d}" for i in range(14)]
MATERIALIZED = {"int": "view", "fct": "table", "mart": "table"}
KEYS = ["event_id", "account_id", "occurred_at", "channel"]

MACROS = """\
{% macro to_major(column, scale=2) -%}
    round(cast({{ column }} as double) / 100, {{ scale }})
{%- endmacro %}

{% macro payload_field(name, type) -%}
    {{ return(adapter.dispatch('payload_field', 'bank')(name, type)) }}
{%- endmacro %}

{% macro default__payload_field(name, type) -%}
    cast(json_extract_string(payload, '$.{{ name }}') as {{ type }})
{%- endmacro %}

{% macro prefixed(alias, columns) -%}
    {%- set parts = [] -%}
    {%- for column in columns -%}
        {%- do parts.append(alias ~ '.' ~ column) -%}
    {%- endfor -%}
    {{ return(parts | join(', ')) }}
{%- endmacro %}

{% macro since_last_run(column) -%}
    {% if is_incremental() %}
    where {{ column }} > (
        select max({{ column }}) - interval {{ var('lookback_days') }} day from {{ this }}
    )
    {% endif %}
{%- endmacro %}
"""

PROJECT = """\
name: bank
version: '1.0'
config-version: 2
profile: bank
flags:
  send_anonymous_usage_stats: false
vars:
  lookback_days: 3
models:
  bank:
    mart:
      +schema: marts
"""

THREADS = 2
PROFILES = f"""\
bank:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: bank.duckdb
      threads: {THREADS}
"""

SOURCES = """\
version: 2
sources:
  - name: events
    schema: raw
    tables:
"""

MEASURES_IN_A_LOOP = f"""\
    {{%- for name in {MEASURES} %}}
    {{{{ name }}}}{{{{ ',' if not loop.last }}}}
    {{%- endfor %}}"""


def base_model(source: str, team: str) -> str:
    fields = ",\n".join(
        f"        {{{{ payload_field('{m}', 'bigint') }}}} as {m}" for m in MEASURES
    )
    cleaned = ",\n".join(f"    coalesce({m}, 0) as {m}" for m in MEASURES)
    return f"""{{{{ config(materialized='incremental', unique_key='event_id', tags=['{team}']) }}}}

with events as (
    select
        event_id,
        occurred_at,
        {{{{ payload_field('account_id', 'bigint') }}}} as account_id,
        {{{{ payload_field('channel', 'varchar') }}}} as channel,
{fields}
    from {{{{ source('events', '{source}') }}}}
    {{{{ since_last_run('occurred_at') }}}}
)

select
    event_id,
    account_id,
    occurred_at,
    channel,
{cleaned}
from events
"""


def expression(rng: random.Random, jinja: bool) -> str:
    a, b = rng.sample(MEASURES, 2)
    n = rng.randint(2, 97)
    shapes = [
        f"coalesce({a}, {n})",
        f"({a} + {b}) % {n * 101}",
        f"case\n            when {a} > {n} then {b}\n            else {a}\n        end",
        f"greatest({a}, {b}, {n})",
        f"abs({a} - {b})",
        f"max({a}) over (partition by account_id order by occurred_at, event_id)",
    ]
    if jinja:
        shapes.append(f"cast({{{{ to_major('{a}') }}}} as bigint)")
    return rng.choice(shapes)


def join_step(rng: random.Random, parents: int, jinja: bool) -> str:
    keys = ", ".join(f"src0.{k}" for k in KEYS)
    if jinja:
        keys = f"{{{{ prefixed('src0', {KEYS}) }}}}"
    picked = ",\n".join(f"        src{rng.randrange(parents)}.{m}" for m in MEASURES)
    joins = "".join(
        f"\n    left join src{i}\n        on src0.event_id = src{i}.event_id"
        for i in range(1, parents)
    )
    return f"step0 as (\n    select\n        {keys},\n{picked}\n    from src0{joins}\n)"


def measures_step(rng: random.Random, step: int, jinja: bool) -> str:
    columns = KEYS + [f"{expression(rng, jinja)} as {m}" for m in MEASURES]
    body = ",\n".join(f"        {c}" for c in columns)
    return (
        f"-- Pass {step} over the measures.\n"
        f"step{step} as (\n    select\n{body}\n    from step{step - 1}\n)"
    )


def derived_model(rng: random.Random, parents: list[str], layer: str, team: str) -> str:
    jinja = rng.random() < 0.6  # the rest use only ref() and config()
    ctes = [
        f"src{i} as (\n    select * from {{{{ ref('{parent}') }}}}\n)"
        for i, parent in enumerate(parents)
    ]
    ctes.append(join_step(rng, len(parents), jinja))
    steps = rng.randint(2, 5)
    ctes += [measures_step(rng, step, jinja) for step in range(1, steps + 1)]

    head = f"{{{{ config(materialized='{MATERIALIZED[layer]}', tags=['{team}']) }}}}"
    body = ",\n\n".join(ctes)
    keys = "".join(f"    {k},\n" for k in KEYS)
    measures = MEASURES_IN_A_LOOP if jinja else ",\n".join(f"    {m}" for m in MEASURES)
    return f"{head}\n\nwith {body}\n\nselect\n{keys}{measures}\nfrom step{steps}\n"


def properties(name: str, team: str) -> str:
    described = "".join(
        f"      - name: {column}\n        description: The {column} of {name}.\n"
        for column in KEYS[1:] + MEASURES[:6]
    )
    return f"""\
  - name: {name}
    description: One row per event, as the {team} team sees it.
    config:
      meta:
        owner: {team}
    columns:
      - name: event_id
        description: The event's key.
        data_tests: [unique, not_null]
{described}"""


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_models(root: Path, models: int, rng: random.Random) -> list[str]:
    """Write the models and their properties; return the names of the tables they read."""
    sources: list[str] = []
    upstream: list[str] = []
    folders: dict[Path, list[str]] = {}
    for layer, share in LAYERS:
        names: list[str] = []
        for i in range(round(models * share)):
            team, name = rng.choice(TEAMS), f"{layer}_{i:05d}"
            if layer == "base":
                sources.append(f"event_{i:05d}")
                sql = base_model(sources[-1], team)
            else:
                pool = upstream + (names if layer == "fct" else [])
                sql = derived_model(rng, rng.sample(pool, rng.randint(1, 3)), layer, team)
            folder = root / "models" / layer / team / f"g{i // 80:03d}"
            write(folder / f"{name}.sql", sql)
            folders.setdefault(folder, []).append(properties(name, team))
            names.append(name)
        upstream = names
    for folder, entries in folders.items():
        write(folder / "_models.yml", "version: 2\nmodels:\n" + "".join(entries))
    return sources


def write_project(root: Path, models: int, rng: random.Random) -> list[str]:
    """Write every file of the project; return the names of its source tables."""
    sources = write_models(root, models, rng)
    tables = "".join(f"      - name: {source}\n" for source in sources)
    write(root / "models/_sources.yml", SOURCES + tables)
    write(root / "macros/bank.sql", MACROS)
    write(root / "dbt_project.yml", PROJECT)
    write(root / "profiles.yml", PROFILES)
    return sources


def write_data(root: Path, sources: list[str], rows: int) -> None:
    import duckdb  # here, so that --no-data works without it

    fields = ", ".join(f"'{m}', (i * {k + 7}) % 1000" for k, m in enumerate(MEASURES))
    with duckdb.connect(str(root / "bank.duckdb")) as db:
        db.execute("begin; create schema raw")
        db.execute(f"""
            create temp table events as
            select
                i as event_id,
                timestamp '2026-01-01' + to_hours(i) as occurred_at,
                json_object('account_id', i % 17, 'channel', 'app', {fields})::varchar as payload
            from range({rows}) t(i)
        """)
        for source in sources:
            db.execute(f"create table raw.{source} as from events")
        db.execute("commit")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder")
    parser.add_argument("--models", type=int, default=4700, help="20 or more")
    parser.add_argument("--rows", type=int, default=100, help="rows in each source table")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-data", action="store_true")
    args = parser.parse_args()
    args.folder.mkdir(parents=True)
    sources = write_project(args.folder, args.models, random.Random(args.seed))
    if not args.no_data:
        write_data(args.folder, sources, args.rows)


if __name__ == "__main__":
    main()
