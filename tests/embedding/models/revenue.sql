select region, sum(amount)::bigint as total
from {{ ref('orders') }}
group by region
