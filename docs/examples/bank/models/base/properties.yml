version: 2

models:
  - name: base_accounts
    description: One row for each account opened.
    columns:
      - name: account_id
        data_tests: [unique, not_null]
      - name: product
        data_tests:
          - accepted_values:
              arguments:
                values: [current, savings, business]

  - name: base_account_status_changes
    description: One row for each change of an account's status.
    columns:
      - name: event_id
        data_tests: [unique]
      - name: status
        description: "{{ doc('account_status') }}"
        data_tests:
          - accepted_values:
              arguments:
                values: [active, frozen, closed]

  - name: base_payments
    description: One row for each settled transfer.
    columns:
      - name: payment_id
        data_tests: [unique, not_null]
      - name: account_id
        data_tests:
          - relationships:
              arguments:
                to: ref('base_accounts')
                field: account_id
      - name: amount_pence
        description: Always positive; `direction` says which way it went.
        data_tests:
          - at_least:
              arguments:
                minimum: 1

  - name: base_card_events
    description: One row for each stage of a card transaction.
    config:
      tags: [cards]
    columns:
      - name: event_id
        data_tests: [unique]
      - name: merchant_code
        data_tests:
          - relationships:
              arguments:
                to: ref('merchant_categories')
                field: merchant_code
              config:
                severity: warn
