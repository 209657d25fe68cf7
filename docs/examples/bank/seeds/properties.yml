version: 2

seeds:
  - name: merchant_categories
    description: The category that each merchant code is reported under.
    columns:
      - name: merchant_code
        data_tests: [unique]
