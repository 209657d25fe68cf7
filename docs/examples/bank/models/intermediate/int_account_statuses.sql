{{ config(
    materialized='episodes_incremental',
    entity_key='account_id',
    event_time='occurred_at',
    tie_break='event_id',
    changes_from={'base_accounts': 'loaded_at', 'base_account_status_changes': 'loaded_at'},
) }}

select event_id, account_id, 'active' as status, occurred_at
from {{ ref('base_accounts') }}

union all

select event_id, account_id, status, occurred_at
from {{ ref('base_account_status_changes') }}
