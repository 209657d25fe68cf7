{{ config(materialized='ephemeral') }}

select
    account_id,
    case direction when 'in' then amount_pence else -amount_pence end as amount_pence,
    occurred_at as settled_at
from {{ ref('base_payments') }}

union all

select
    account_id,
    -amount_pence as amount_pence,
    updated_at as settled_at
from {{ ref('int_card_transactions') }}
where stage = 'settled'
