{{ config(
    materialized='table',
    online={'mart': 'loyalty', 'entity': 'customer', 'key': 'customer_id'}
) }}

select
    {{ json_field('payload', 'customer_id') }} as customer_id,
    count(*) as orders,
    sum({{ json_field('payload', ['drink', 'price'], 'decimal(8, 2)') }}) as spent
from {{ source('events', 'order_placed') }}
group by 1
