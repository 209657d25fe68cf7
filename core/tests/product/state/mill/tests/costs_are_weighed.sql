select id from {{ ref('costs') }} except select id from {{ ref('weighed') }}
