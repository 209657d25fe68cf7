-- depends_on: {{ ref('payment_settled') }}

with events as (
    {{ new_events(source('events', 'payment_settled')) }}
)

select
    event_id,
    {{ payload_field('payment_id') }} as payment_id,
    {{ payload_field('account_id') }} as account_id,
    {{ payload_field('direction') }} as direction,
    {{ payload_field('scheme') }} as scheme,
    {{ payload_field('amount_pence', 'bigint') }} as amount_pence,
    occurred_at,
    loaded_at
from events
