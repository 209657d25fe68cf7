-- depends_on: {{ ref('account_opened') }}

with events as (
    {{ new_events(source('events', 'account_opened')) }}
)

select
    event_id,
    {{ payload_field('account_id') }} as account_id,
    {{ payload_field('product') }} as product,
    occurred_at,
    loaded_at
from events
