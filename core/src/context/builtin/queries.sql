{# Asking the warehouse from a template. #}

{% macro statement(name=none, fetch_result=false, auto_begin=true, language='sql') -%}
    {%- if not execute %}{{ return('') }}{% endif -%}
    {%- set outcome = adapter.execute(caller(), auto_begin, fetch_result) -%}
    {%- if name is not none %}{% do store_result(name, *outcome) %}{% endif -%}
{%- endmacro %}

{% macro noop_statement(name=none, message=none, code=none, rows_affected=none, res=none) -%}
    {%- do caller() -%}
    {%- if name is not none %}{% do store_raw_result(name, message, code, rows_affected, res) %}{% endif -%}
{%- endmacro %}

{% macro run_query(sql) -%}
    {{ return(adapter.execute(sql, fetch=true)[1] if execute else none) }}
{%- endmacro %}

{% macro load_relation(relation) -%}
    {{ return(adapter.get_relation(relation.database, relation.schema, relation.identifier)) }}
{%- endmacro %}

{% macro load_cached_relation(relation) -%}
    {{ return(load_relation(relation)) }}
{%- endmacro %}

{% macro get_columns_in_relation(relation) -%}
    {{ return(adapter.dispatch('get_columns_in_relation', 'dbt')(relation)) }}
{%- endmacro %}

{% macro get_columns_in_query(select_sql) -%}
    {{ return(adapter.dispatch('get_columns_in_query', 'dbt')(select_sql)) }}
{%- endmacro %}

{% macro default__get_columns_in_query(select_sql) -%}
    {{ return(adapter.get_column_schema_from_query(select_sql) | map(attribute='name') | list) }}
{%- endmacro %}

{% macro get_quoted_csv(column_names) -%}
    {% set quoted = [] %}
    {% for name in column_names %}{% do quoted.append(adapter.quote(name)) %}{% endfor %}
    {{ return(quoted | join(', ')) }}
{%- endmacro %}

{% macro default__get_empty_subquery_sql(select_sql, select_sql_header=none) -%}
{{ select_sql_header or '' }}
select * from (
{{ select_sql }}
) as __dbt_sbq
where false
limit 0
{%- endmacro %}

{% macro get_limit_subquery_sql(sql, limit) -%}
    {{ return(adapter.dispatch('get_limit_sql', 'dbt')(sql, limit)) }}
{%- endmacro %}

{% macro default__get_limit_sql(sql, limit) -%}
{{ sql }}
{% if limit is not none %}limit {{ limit }}{% endif %}
{%- endmacro %}

{% macro get_column_schema_from_query(select_sql, select_sql_header=none) -%}
    {{ return(adapter.get_column_schema_from_query(select_sql)) }}
{%- endmacro %}

{% macro default__information_schema_name(database) -%}
    {{ return((database ~ '.' if database else '') ~ 'INFORMATION_SCHEMA') }}
{%- endmacro %}

{% macro default__get_true_sql() -%}
    {{ return('TRUE') }}
{%- endmacro %}

{% macro py_current_timestring() -%}
    {{ return(modules.datetime.datetime.now().strftime('%Y%m%d%H%M%S%f')) }}
{%- endmacro %}

{% macro convert_datetime(date_str, date_fmt) -%}
    {% set problem = "'" ~ date_str ~ "' is no date of the form " ~ date_fmt %}
    {{ return(try_or_compiler_error(problem, modules.datetime.datetime.strptime, date_str | trim, date_fmt)) }}
{%- endmacro %}

{# Both ends count. With no `out_fmt`, the days are datetimes. #}
{% macro dates_in_range(start_date_str, end_date_str=none, in_fmt='%Y%m%d', out_fmt='%Y%m%d') -%}
    {% set first = convert_datetime(start_date_str, in_fmt) %}
    {% set last = first if end_date_str is none else convert_datetime(end_date_str, in_fmt) %}
    {% if last < first %}{% do exceptions.raise_compiler_error('a range cannot end on ' ~ last ~ ', before it starts on ' ~ first) %}{% endif %}
    {% set days = [] %}
    {% for offset in range((last - first).days + 1) %}
        {% set day = first + modules.datetime.timedelta(offset) %}
        {% do days.append(day.strftime(out_fmt) if out_fmt else day) %}
    {% endfor %}
    {{ return(days) }}
{%- endmacro %}

{% macro partition_range(raw_partition_date, date_fmt='%Y%m%d') -%}
    {% set ends = (raw_partition_date | string).split(',', 1) %}
    {{ return(dates_in_range(ends[0], ends[-1], date_fmt)) }}
{%- endmacro %}

{% macro default__validate_sql(sql) -%}
    {% call statement('validate_sql') %}explain {{ sql }}{% endcall %}
    {{ return(load_result('validate_sql')) }}
{%- endmacro %}
