sources:
  - name: raw
    tags: [loaded]
    tables:
      - name: orders
        columns:
          - name: id
            data_tests: [not_null]
      - name: refunds
