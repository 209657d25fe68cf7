models:
  - name: customers
    columns:
      - name: id
        config: {tags: [key], meta: {source: crm}}
        data_tests: [unique, not_null]
  - name: orders
    description: "{{ doc('orders') }}"
    columns:
      - name: customer_id
        data_type: int
        constraints: [{type: not_null}]
        data_tests:
          - relationships:
              arguments: {to: "ref('customers')", field: id}
