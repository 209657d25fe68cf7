"""The incremental models that are timed against their rebuilds. To add one, add an `Upkeep`."""

from dataclasses import dataclass

EVENTS = "{{ source('raw', 'events') }}"

SOURCES = """\
sources:
  - name: raw
    schema: raw
    tables:
      - name: events
        config: {loaded_at_field: loaded_at, append_only: true}
"""


@dataclass(frozen=True)
class Upkeep:
    title: str
    models: dict[str, str]
    times_faster: float | None  # None is measured and not judged
    active_accounts: int | None = 400  # how many the new events touch; None for all


def model(config: str, sql: str) -> str:
    return f"{{{{ config({config}) }}}}\n{sql}\n"


WINDOW = "materialized='incremental', event_time='occurred_at', lookback_window='3 days'"
CLEANED = f"""\
select event_id, account_id, upper(status) as status, amount, occurred_at, loaded_at
from {EVENTS}"""
WINDOWED = f"{CLEANED}\nwhere {{{{ incremental_window('occurred_at') }}}}"

EPISODES = model(
    "materialized='episodes_incremental', entity_key='account_id', event_time='occurred_at', "
    "changes_from={'raw.events': 'loaded_at'}",
    f"select account_id, status, occurred_at from {EVENTS}",
)

CHAIN = {
    "cleaned": CLEANED,
    "daily": """\
select account_id, cast(occurred_at as date) as day, count(*) as events, sum(amount) as amount
from {{ ref('cleaned') }}
group by account_id, cast(occurred_at as date)""",
    "balances": """\
select account_id, day, events, sum(amount) over (partition by account_id order by day) as balance
from {{ ref('daily') }}""",
    "monthly": """\
select account_id, date_trunc('month', day) as month, sum(events) as events, min(balance) as lowest
from {{ ref('balances') }}
group by account_id, date_trunc('month', day)""",
    "accounts": """\
select account_id, sum(events) as events, min(lowest) as lowest, max(month) as last_month
from {{ ref('monthly') }}
group by account_id""",
}
AUTO = "materialized='incremental', incremental_strategy='auto'"
AUTO_CHAIN = {name: model(AUTO, sql) for name, sql in CHAIN.items()}

UPKEEPS = {
    "window": Upkeep("A 3-day window", {"cleaned": model(WINDOW, WINDOWED)}, 8),
    "keyed-window": Upkeep(
        "A 3-day window with a `unique_key`",
        {"cleaned": model(f"{WINDOW}, unique_key='event_id'", WINDOWED)},
        8,
    ),
    "episodes": Upkeep("Episodes", {"history": EPISODES}, 10),
    "auto": Upkeep("Five `auto` models", AUTO_CHAIN, 8),
    "auto-all": Upkeep("Five `auto` models, all accounts active", AUTO_CHAIN, None, None),
}
