{{ config(materialized='table') }}

select
    ordered_on,
    count(*) as orders,
    sum(amount) as revenue
from {{ ref('orders') }}
where status = 'paid'
group by ordered_on
order by ordered_on
