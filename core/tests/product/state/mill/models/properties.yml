groups:
  - {name: finance, owner: {name: Accounts}}

sources:
  - name: farm
    config:
      loaded_at_field: loaded_at
      freshness:
        warn_after: {count: 1, period: hour}
        error_after: {count: 1, period: day}
    tables:
      - name: carts
      - name: fields

models:
  - name: weighed
    config: {access: public}
    columns:
      - name: id
        data_tests: [unique]
      - name: grain
        data_tests:
          - relationships:
              arguments: {to: ref('prices'), field: grain}
  - name: costs
    description: What each sack costs
    config:
      group: finance
      persist_docs: {relation: true}
  - name: ledger
    config: {group: finance, access: private, on_schema_change: fail, contract: {enforced: true}}
    columns:
      - {name: id, data_type: integer}
      - {name: cost, data_type: integer}
  - name: report
    latest_version: 2
    versions: [{v: 1}, {v: 2}, {v: 3}]

unit_tests:
  - name: kilos_become_grams
    model: weighed
    given:
      - {input: ref('sacks'), rows: [{kilos: 2}]}
    expect:
      rows: [{grams: 2000}]

exposures:
  - {name: board, type: dashboard, owner: {name: Accounts}, depends_on: [ref('costs')]}
