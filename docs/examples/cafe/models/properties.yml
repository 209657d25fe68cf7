sources:
  - name: events
    schema: "{{ target.schema }}_events"
    config: {append_only: true, loaded_at_field: loaded_at}
    tables:
      - name: order_placed

models:
  - name: customer_orders
    columns:
      - name: customer_id
        data_tests: [unique, not_null]
