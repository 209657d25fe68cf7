select account_id, balance, available
from {{ ref('account_balances') }}
where status = 'closed' and (balance <> 0 or available <> 0)
