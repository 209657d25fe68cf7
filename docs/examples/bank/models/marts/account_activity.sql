{{ config(
    materialized='incremental',
    incremental_strategy='changed_keys',
    unique_key='account_id',
    changes_from={'base_payments': 'loaded_at'},
    blue_green=true,
) }}

select
    account_id,
    count(*) as payments,
    max(occurred_at) as last_paid_at
from {{ ref('base_payments') }}
group by account_id
