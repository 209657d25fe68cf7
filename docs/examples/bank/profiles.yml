bank:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: bank.duckdb
      threads: 4
    prod:
      type: duckdb
      path: bank_prod.duckdb
      threads: 4
