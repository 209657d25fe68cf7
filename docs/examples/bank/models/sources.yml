version: 2

sources:
  - name: events
    description: "{{ doc('events') }}"
    schema: "{{ target.schema }}_raw"
    config:
      append_only: true
      loaded_at_field: loaded_at
    tables:
      - name: account_opened
        description: An account was opened.
      - name: account_status_changed
        description: An account was frozen, made active again or closed.
      - name: payment_settled
        description: A transfer into or out of an account settled.
        config:
          event_time: occurred_at
          monitors: [volume, freshness, schema]
      - name: card_event
        description: A card transaction was authorised, declined, settled or reversed.
