version: 2

models:
  - name: account_balances
    description: One row for each account, as it stands now.
    config:
      tags: [finance]
      monitors: [volume, columns]
    columns:
      - name: account_id
        data_tests: [unique, not_null]
      - name: status
        description: "{{ doc('account_status') }}"
      - name: balance
        description: "{{ doc('balance') }}"
        data_tests:
          - at_least:
              arguments:
                minimum: 0
              config:
                where: product = 'savings'
      - name: available
        description: The balance, less card transactions that are authorised and not yet settled.

  - name: daily_balances
    description: One row for each account and day on which money moved.
    config:
      tags: [finance]
      deadline: "23:59"
    columns:
      - name: balance
        description: "{{ doc('balance') }}"
        data_tests: [not_null]

  - name: daily_payments
    description: Payments by day and scheme.
    config:
      monitors: [{name: total, sql: sum(amount)}]
    columns:
      - name: scheme
        data_tests: [not_null]

  - name: account_activity
    description: How often each account has paid or been paid, and when last.
    columns:
      - name: account_id
        data_tests: [unique]

  - name: card_spending
    description: Settled card transactions by merchant category.
    columns:
      - name: category
        data_tests: [unique]

  - name: segment_balances
    description: The accounts of each district, and what they hold.
    columns:
      - name: district
        data_tests: [unique]
