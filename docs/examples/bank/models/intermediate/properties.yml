version: 2

models:
  - name: int_account_statuses
    description: One row for each period that an account spent in one status.
    columns:
      - name: status
        description: "{{ doc('account_status') }}"
      - name: valid_to
        description: Null for the present status.

  - name: int_card_transactions
    description: One row for each card transaction, at its latest stage.
    columns:
      - name: stage
        data_tests:
          - accepted_values:
              arguments:
                values: [authorised, declined, settled, reversed]

  - name: int_ledger_entries
    description: Every settled movement of money. Money out is negative.
