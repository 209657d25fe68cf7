{{ config(materialized='table', group='people', access='private') }}

select account_id, born_on, postcode
from {{ ref('account_holders') }}
