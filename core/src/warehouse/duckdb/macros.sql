{# DuckDB's forms of the cross-database macros. #}

{% macro duckdb__type_float() -%}
    {{ return(dbt.duckdb__seed_column_type(api.Column.translate_type('float'))) }}
{%- endmacro %}

{# DuckDB's `float` has four bytes, where that of other warehouses has eight. #}
{% macro duckdb__seed_column_type(column_type) -%}
    {% set widens = column_type | trim | lower == 'float' and adapter.behavior.duckdb_float_as_double %}
    {{ return('DOUBLE' if widens else column_type) }}
{%- endmacro %}

{% macro duckdb__current_timestamp() -%}
    now()
{%- endmacro %}

{% macro duckdb__current_timestamp_in_utc_backcompat() -%}
    timezone('UTC', {{ dbt.current_timestamp() }})
{%- endmacro %}

{% macro duckdb__date(year, month, day) -%}
    make_date({{ [year, month, day] | join(', ') }})
{%- endmacro %}

{% macro duckdb__dateadd(datepart, interval, from_date_or_timestamp) -%}
    ({{ from_date_or_timestamp }} + interval '1 {{ datepart }}' * cast({{ interval }} as bigint))
{%- endmacro %}

{# Counts the boundaries crossed. Weeks begin on Sunday, and DuckDB's on Monday: hence the day added. #}
{% macro duckdb__datediff(first_date, second_date, datepart) -%}
    {%- set start = 'cast(' ~ first_date ~ ' as timestamp)' -%}
    {%- set stop = 'cast(' ~ second_date ~ ' as timestamp)' -%}
    {%- if datepart == 'week' -%}
        (date_diff(
            'day',
            date_trunc('week', {{ start }} + interval '1 day'),
            date_trunc('week', {{ stop }} + interval '1 day')
        ) // 7)
    {%- else -%}
        date_diff('{{ datepart }}', {{ start }}, {{ stop }})
    {%- endif -%}
{%- endmacro %}

{# Unlike DuckDB's any_value, this may pick a NULL. #}
{% macro duckdb__any_value(expression) -%}
    first({{ expression }})
{%- endmacro %}

{% macro duckdb__listagg(measure, delimiter_text, order_by_clause, limit_num) -%}
    {%- set order = order_by_clause or '' -%}
    {%- if limit_num -%}
        list_aggregate(
            list_slice(list({{ measure }} {{ order }}), 1, {{ limit_num }}),
            'string_agg',
            {{ delimiter_text }}
        )
    {%- else -%}
        string_agg({{ measure }}, {{ delimiter_text }} {{ order }})
    {%- endif -%}
{%- endmacro %}

{# A part that does not exist is NULL, where DuckDB's split_part gives ''. #}
{% macro duckdb__split_part(string_text, delimiter_text, part_number) -%}
    list_extract(string_split({{ string_text }}, {{ delimiter_text }}), {{ part_number }})
{%- endmacro %}

{% macro duckdb__safe_cast(field, type) -%}
    try_cast({{ field }} as {{ type }})
{%- endmacro %}

{% macro duckdb__generate_series(upper_bound) -%}
    select generated_number from generate_series(1, {{ upper_bound }}) as series (generated_number)
{%- endmacro %}

{% macro duckdb__get_binding_char() -%}
    {{ return('?') }}
{%- endmacro %}

{# dbt-duckdb has these of its own, so they win over a project's `default` ones. #}
{% materialization view, adapter='duckdb' %}{{ return(dbt.materialization_view_default()) }}{% endmaterialization %}
{% materialization table, adapter='duckdb' %}{{ return(dbt.materialization_table_default()) }}{% endmaterialization %}
{% materialization incremental, adapter='duckdb' %}{{ return(dbt.materialization_incremental_default()) }}{% endmaterialization %}
{% materialization external, adapter='duckdb' %}{{ return(dbt.materialization_external_default()) }}{% endmaterialization %}
