name: bank
version: "1.0"
config-version: 2
profile: bank

flags:
  send_anonymous_usage_stats: false

vars:
  # The longest time between an event's `loaded_at` and the moment it can be read.
  arrival_lag_hours: 1

seeds:
  bank:
    +run_schedule: hourly
    events:
      +schema: raw

models:
  bank:
    +meta: {owner: Data platform}
    +run_schedule: hourly
    base:
      +materialized: incremental
      +incremental_strategy: merge
      +unique_key: event_id
    intermediate:
      +materialized: view
    marts:
      +materialized: table
      +tags: [daily]
      +run_schedule: daily
      +meta: {owner: Finance analytics}
