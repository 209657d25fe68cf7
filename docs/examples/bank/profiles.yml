bank:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: bank.duckdb
      threads: 4
