{# Each day adds 500 entries, and changes every third of the others. #}
{% macro entries() %}
select id, md5(cast(id * case when id % 3 = 0 then {{ var('day') }} else 1 end as text)) as note
from generate_series(1, 500 * {{ var('day') }}) as ids (id), ({{ pause('within') }}) as pause
{% endmacro %}

{# Waits at the moment that the var `pause` names, for as long as a test holds this lock. #}
{% macro pause(moment) %}
select {{ 'pg_advisory_xact_lock_shared(7)' if var('pause', none) == moment else 1 }} as paused
{% endmacro %}
