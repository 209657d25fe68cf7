select id, grain, {{ grams('kilos') }} as grams from {{ ref('sacks') }}
