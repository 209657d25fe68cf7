{{ config(materialized='incremental', incremental_strategy='auto', tags=['cards']) }}

with stages as (
    select
        *,
        row_number() over (
            partition by transaction_id
            order by occurred_at desc, event_id desc
        ) as recency
    from {{ ref('base_card_events') }}
)

select
    transaction_id,
    account_id,
    merchant_code,
    stage,
    amount_pence,
    occurred_at as updated_at
from stages
where recency = 1
