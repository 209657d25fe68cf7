{# Snowflake's forms of the cross-database macros. #}

{% macro snowflake__current_timestamp() -%}
    convert_timezone('UTC', current_timestamp())
{%- endmacro %}

{% macro snowflake__current_timestamp_in_utc_backcompat() -%}
    cast({{ dbt.current_timestamp() }} as timestamp)
{%- endmacro %}

{% macro snowflake__snapshot_get_time() -%}
    cast({{ weirline_snapshot_clock | default(dbt.current_timestamp()) }} as timestamp_ntz)
{%- endmacro %}

{% macro snowflake__snapshot_string_as_time(timestamp) -%}
    to_timestamp_ntz('{{ timestamp }}')
{%- endmacro %}

{% macro snowflake__escape_single_quotes(expression) -%}
    {{ expression | replace("'", "\\'") }}
{%- endmacro %}

{# Snowflake's try_cast takes only text. #}
{% macro snowflake__safe_cast(field, type) -%}
    try_cast(cast({{ field }} as text) as {{ type }})
{%- endmacro %}

{% macro snowflake__bool_or(expression) -%}
    boolor_agg({{ expression }})
{%- endmacro %}

{% macro snowflake__array_construct(inputs, data_type) -%}
    array_construct({{ inputs | join(', ') }})
{%- endmacro %}

{% macro snowflake__get_incremental_default_sql(arg_dict) -%}
    {{ return(get_incremental_merge_sql(arg_dict)) }}
{%- endmacro %}

{# On Snowflake it replaces all of the table's rows. #}
{% macro get_incremental_insert_overwrite_sql(arg_dict) -%}
{%- set columns = get_quoted_csv(arg_dict.dest_columns | map(attribute='name')) -%}
insert overwrite into {{ arg_dict.target_relation }} ({{ columns }})
select {{ columns }} from {{ arg_dict.temp_relation }}
{%- endmacro %}
