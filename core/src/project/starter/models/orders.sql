select
    id as order_id,
    ordered_on,
    status,
    cast(cents / 100 as decimal(12, 2)) as amount
from {{ ref('raw_orders') }}
