select
    segments.district,
    count(*) as accounts,
    sum(balances.balance) as balance
from {{ ref('account_balances') }} as balances
inner join {{ indirect_ref('holder_segments') }} as segments
    on balances.account_id = segments.account_id
group by segments.district
