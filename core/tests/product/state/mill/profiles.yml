mill:
  target: dev
  outputs:
    dev: {type: duckdb, path: mill.duckdb, schema: dev}
    prod: {type: duckdb, path: mill.duckdb, schema: prod}
