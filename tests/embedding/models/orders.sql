{{ config(materialized='table', tags=['daily'], meta={'owning_team': 'sales'}) }}

select id, amount, '{{ env_var("SHOP_REGION", "north") }}' as region
from {{ ref('raw_orders') }}
where amount >= {{ var('min_amount') }}
