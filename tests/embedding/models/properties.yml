version: 2

models:
  - name: orders
    description: One row for each order.
    columns:
      - name: id
        data_type: integer
        data_tests: [unique]
