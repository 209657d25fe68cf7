select id, grams * price as cost from {{ ref('weighed') }} join {{ ref('prices') }} using (grain)
