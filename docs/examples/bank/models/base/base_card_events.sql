-- depends_on: {{ ref('card_event') }}

with events as (
    {{ new_events(source('events', 'card_event')) }}
)

select
    event_id,
    {{ payload_field('transaction_id') }} as transaction_id,
    {{ payload_field('account_id') }} as account_id,
    {{ payload_field('stage') }} as stage,
    {{ payload_field('merchant_code', 'integer') }} as merchant_code,
    {{ payload_field('amount_pence', 'bigint') }} as amount_pence,
    occurred_at,
    loaded_at
from events
