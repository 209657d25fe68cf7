with changes as (
    select event_id, account_id, 'active' as status, occurred_at
    from {{ ref('base_accounts') }}

    union all

    select event_id, account_id, status, occurred_at
    from {{ ref('base_account_status_changes') }}
)

select
    account_id,
    status,
    occurred_at as valid_from,
    lead(occurred_at) over (partition by account_id order by occurred_at, event_id) as valid_to
from changes
