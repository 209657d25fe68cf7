{{ config(materialized='incremental', incremental_strategy='auto') }}

with days as (
    select
        account_id,
        cast(settled_at as date) as settled_on,
        sum(case when amount_pence > 0 then amount_pence else 0 end) as pence_in,
        sum(case when amount_pence < 0 then -amount_pence else 0 end) as pence_out
    from {{ ref('int_ledger_entries') }}
    group by 1, 2
),

running as (
    select
        *,
        sum(pence_in - pence_out) over (partition by account_id order by settled_on) as pence_held
    from days
)

select
    account_id,
    settled_on,
    {{ to_pounds('pence_in') }} as money_in,
    {{ to_pounds('pence_out') }} as money_out,
    {{ to_pounds('pence_held') }} as balance
from running
