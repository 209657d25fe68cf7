-- depends_on: {{ ref('account_status_changed') }}

with events as (
    {{ new_events(source('events', 'account_status_changed')) }}
)

select
    event_id,
    {{ payload_field('account_id') }} as account_id,
    {{ payload_field('status') }} as status,
    {{ payload_field('reason') }} as reason,
    occurred_at,
    loaded_at
from events
