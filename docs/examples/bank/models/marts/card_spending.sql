{{ config(tags=['cards']) }}

select
    coalesce(categories.category, 'other') as category,
    count(*) as transactions,
    count(distinct cards.account_id) as accounts,
    {{ to_pounds('sum(cards.amount_pence)') }} as spent
from {{ ref('int_card_transactions') }} as cards
left join {{ ref('merchant_categories') }} as categories
    on cards.merchant_code = categories.merchant_code
where cards.stage = 'settled'
group by 1
