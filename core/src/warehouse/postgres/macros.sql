{# PostgreSQL's forms of the cross-database macros. #}

{% macro postgres__current_timestamp() -%}
    now()
{%- endmacro %}

{% macro postgres__current_timestamp_in_utc_backcompat() -%}
    timezone('UTC', current_timestamp)
{%- endmacro %}

{# An interval has no quarters. #}
{% macro postgres__dateadd(datepart, interval, from_date_or_timestamp) -%}
    {%- set step = '3 months' if datepart | lower == 'quarter' else '1 ' ~ datepart -%}
    ({{ from_date_or_timestamp }} + interval '{{ step }}' * ({{ interval }}))
{%- endmacro %}

{# Counts the boundaries crossed: days and weeks as an integer, the rest as a double, as in dbt.
   Weeks begin on Sunday, and PostgreSQL's on Monday: hence the day added. #}
{% macro postgres__datediff(first_date, second_date, datepart) -%}
    {%- set months = {'year': 12, 'quarter': 3, 'month': 1} -%}
    {%- set seconds = {'hour': 3600, 'minute': 60, 'second': 1, 'millisecond': 0.001, 'microsecond': 0.000001} -%}
    {%- set start = 'cast(' ~ first_date ~ ' as timestamp)' -%}
    {%- set stop = 'cast(' ~ second_date ~ ' as timestamp)' -%}
    {%- set stop_unit, start_unit = dbt.date_trunc(datepart, stop), dbt.date_trunc(datepart, start) -%}
    {%- if datepart in months -%}
        {%- set age = 'age(' ~ stop_unit ~ ', ' ~ start_unit ~ ')' -%}
        ((date_part('year', {{ age }}) * 12 + date_part('month', {{ age }})) / {{ months[datepart] }})
    {%- elif datepart in seconds -%}
        round(date_part('epoch', {{ stop_unit }} - {{ start_unit }}) / {{ seconds[datepart] }})
    {%- elif datepart == 'day' -%}
        (cast({{ second_date }} as date) - cast({{ first_date }} as date))
    {%- elif datepart == 'week' -%}
        ((
            cast(date_trunc('week', {{ stop }} + interval '1 day') as date)
            - cast(date_trunc('week', {{ start }} + interval '1 day') as date)
        ) / 7)
    {%- else -%}
        {{ exceptions.raise_compiler_error("datediff cannot count in '" ~ datepart ~ "' on PostgreSQL") }}
    {%- endif -%}
{%- endmacro %}

{# PostgreSQL has any_value only from version 16. #}
{% macro postgres__any_value(expression) -%}
    min({{ expression }})
{%- endmacro %}

{% macro postgres__listagg(measure, delimiter_text, order_by_clause, limit_num) -%}
    {%- set order = order_by_clause or '' -%}
    {%- if limit_num -%}
        array_to_string((array_agg({{ measure }} {{ order }}))[:{{ limit_num }}], {{ delimiter_text }})
    {%- else -%}
        string_agg({{ measure }}, {{ delimiter_text }} {{ order }})
    {%- endif -%}
{%- endmacro %}

{# PostgreSQL counts from the end only from version 14. #}
{% macro postgres__split_part(string_text, delimiter_text, part_number) -%}
    {%- if part_number is number and part_number < 0 -%}
        reverse(split_part(reverse({{ string_text }}), reverse({{ delimiter_text }}), {{ -part_number }}))
    {%- else -%}
        split_part({{ string_text }}, {{ delimiter_text }}, {{ part_number }})
    {%- endif -%}
{%- endmacro %}

{% macro postgres__get_show_indexes_sql(relation) -%}
select
    class.relname as name,
    (select amname from pg_am where oid = class.relam) as method,
    entry.indisunique as "unique",
    (
        select string_agg(attname, ',' order by attnum)
        from pg_attribute
        where attrelid = entry.indrelid and attnum = any(entry.indkey)
    ) as column_names
from pg_index as entry
join pg_class as class on class.oid = entry.indexrelid
where entry.indrelid = to_regclass('{{ escape_single_quotes(relation.include(database=false) | string) }}')
order by name
{%- endmacro %}
