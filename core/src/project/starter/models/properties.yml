models:
  - name: orders
    description: One row for each order.
    columns:
      - name: order_id
        data_tests: [unique, not_null]
      - name: status
        data_tests:
          - accepted_values:
              arguments:
                values: [paid, cancelled]

  - name: daily_revenue
    description: Paid orders and their total, by day.
    columns:
      - name: ordered_on
        data_tests: [unique]
