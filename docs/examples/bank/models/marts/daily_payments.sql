{{ config(
    materialized='incremental',
    event_time='paid_on',
    lookback_window='3 days',
    full_refresh_schedule='0 0 * * SAT',
    test_before_publish=true,
) }}

select
    cast(occurred_at as date) as paid_on,
    scheme,
    count(*) as payments,
    {{ to_pounds('sum(amount_pence)') }} as amount
from {{ ref('base_payments') }}
where {{ incremental_window('occurred_at') }}
group by 1, 2
