with settled as (
    select account_id, sum(amount_pence) as pence
    from {{ ref('int_ledger_entries') }}
    group by account_id
),

held as (
    select account_id, sum(amount_pence) as pence
    from {{ ref('int_card_transactions') }}
    where stage = 'authorised'
    group by account_id
)

select
    accounts.account_id,
    accounts.product,
    statuses.status,
    cast(accounts.occurred_at as date) as opened_on,
    {{ to_pounds('coalesce(settled.pence, 0)') }} as balance,
    {{ to_pounds('coalesce(settled.pence, 0) - coalesce(held.pence, 0)') }} as available
from {{ ref('base_accounts') }} as accounts
inner join {{ ref('int_account_statuses') }} as statuses
    on accounts.account_id = statuses.account_id and statuses.valid_to is null
left join settled on accounts.account_id = settled.account_id
left join held on accounts.account_id = held.account_id
order by accounts.account_id
