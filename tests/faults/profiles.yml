ledger:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: ledger.duckdb
      threads: 4
      lock_timeout: 120
    postgres:
      type: postgres
      host: 127.0.0.1
      port: "{{ env_var('LEDGER_PORT') | int }}"
      user: postgres
      dbname: postgres
      schema: "{{ env_var('LEDGER_SCHEMA') }}"
      sslmode: disable
      threads: 4
