name: mill
profile: mill
models:
  mill:
    +materialized: table
