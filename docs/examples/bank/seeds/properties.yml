version: 2

seeds:
  - name: merchant_categories
    description: The category that each merchant code is reported under.
    columns:
      - name: merchant_code
        data_tests: [unique]
  - name: account_holders
    description: Made-up personal details, which stand for a table that a loader would fill.
    config:
      group: people
      access: private
