{# Comparing the columns of relations, queries and contracts. #}

{% macro sql_convert_columns_in_relation(table) -%}
    {% set columns = [] %}
    {% for row in table %}{% do columns.append(api.Column(*row)) %}{% endfor %}
    {{ return(columns) }}
{%- endmacro %}

{% macro get_list_of_column_names(columns) -%}
    {{ return(columns | map(attribute='name') | list) }}
{%- endmacro %}

{# The columns of the first list that the second lacks. #}
{% macro diff_columns(source_columns, target_columns) -%}
    {{ return(source_columns | rejectattr('name', 'in', get_list_of_column_names(target_columns)) | list) }}
{%- endmacro %}

{% macro default__diff_column_data_types(source_columns, target_columns) -%}
    {% set changes = [] %}
    {% for new in source_columns %}
        {% for old in target_columns if old.name == new.name and old.data_type != new.data_type and not new.can_expand_to(old) %}
            {% do changes.append({'column_name': new.name, 'new_type': new.data_type}) %}
        {% endfor %}
    {% endfor %}
    {{ return(changes) }}
{%- endmacro %}

{% macro default__get_merge_update_columns(merge_update_columns, merge_exclude_columns, dest_columns) -%}
    {% if merge_update_columns and merge_exclude_columns %}
        {% do exceptions.raise_compiler_error('a model can set merge_update_columns or merge_exclude_columns, not both') %}
    {% endif %}
    {% set excluded = (merge_exclude_columns or []) | map('lower') | list %}
    {% set kept = [] %}
    {% for column in dest_columns if column.name | lower not in excluded %}{% do kept.append(column.quoted) %}{% endfor %}
    {{ return(merge_update_columns or kept) }}
{%- endmacro %}

{% macro incremental_validate_on_schema_change(on_schema_change, default='ignore') -%}
    {% set is_known = on_schema_change in ('ignore', 'fail', 'append_new_columns', 'sync_all_columns') %}
    {{ return(on_schema_change if is_known else default) }}
{%- endmacro %}

{% macro default__check_for_schema_changes(source_relation, target_relation) -%}
    {% set new = adapter.get_columns_in_relation(source_relation) %}
    {% set old = adapter.get_columns_in_relation(target_relation) %}
    {% set changes = {
        'source_not_in_target': diff_columns(new, old),
        'target_not_in_source': diff_columns(old, new),
        'new_target_types': diff_column_data_types(new, old),
    } %}
    {% set has_changed = changes.values() | select | list | length > 0 %}
    {{ return(dict(changes, schema_changed=has_changed, source_columns=new, target_columns=old)) }}
{%- endmacro %}

{% macro default__sync_column_schemas(on_schema_change, target_relation, schema_changes_dict) -%}
    {%- set syncs = on_schema_change == 'sync_all_columns' -%}
    {%- set added = schema_changes_dict.source_not_in_target if syncs or on_schema_change == 'append_new_columns' else [] -%}
    {%- set removed = schema_changes_dict.target_not_in_source if syncs else [] -%}
    {%- if added or removed %}{% do alter_relation_add_remove_columns(target_relation, added, removed) %}{% endif -%}
    {%- for change in schema_changes_dict.new_target_types if syncs -%}
        {%- do alter_column_type(target_relation, change.column_name, change.new_type) -%}
    {%- endfor -%}
{%- endmacro %}

{# Gives the columns to write, or nothing if the change is ignored. #}
{% macro default__process_schema_changes(on_schema_change, source_relation, target_relation) -%}
    {% if on_schema_change == 'ignore' %}{{ return({}) }}{% endif %}
    {% set changes = check_for_schema_changes(source_relation, target_relation) %}
    {% if changes.schema_changed and on_schema_change == 'fail' %}
        {% do exceptions.raise_compiler_error(
            "the query's columns differ from those of " ~ target_relation ~ ", and on_schema_change is 'fail'"
            ~ '\nnew: ' ~ get_list_of_column_names(changes.source_not_in_target)
            ~ '\ngone: ' ~ get_list_of_column_names(changes.target_not_in_source)
            ~ '\nof another type: ' ~ changes.new_target_types | map(attribute='column_name') | list
        ) %}
    {% elif changes.schema_changed %}
        {% do sync_column_schemas(on_schema_change, target_relation, changes) %}
    {% endif %}
    {{ return(changes.source_columns) }}
{%- endmacro %}

{# A query with the names and types that a properties file declares. #}
{% macro default__get_empty_schema_sql(columns) -%}
    {%- set untyped = columns.values() | rejectattr('data_type') | map(attribute='name') | list -%}
    {%- if untyped %}{% do exceptions.column_type_missing(untyped) %}{% endif -%}
    select
    {%- for column in columns.values() %}
    cast(null as {{ column.data_type }}) as {{ adapter.quote(column.name) if column.quote else column.name }}{{ ',' if not loop.last }}
    {%- endfor %}
{%- endmacro %}

{% macro default__get_select_subquery(sql) -%}
select
{%- for column in model.columns.values() %}
    {{ adapter.quote(column.name) if column.quote else column.name }}{{ ',' if not loop.last }}
{%- endfor %}
from (
{{ sql }}
) as model_subq
{%- endmacro %}

{% macro default__get_column_names() -%}
    {% set names = [] %}
    {% for column in model.columns.values() %}
        {% do names.append(adapter.quote(column.name) if column.quote else column.name) %}
    {% endfor %}
    {{ return('(' ~ names | join(', ') ~ ')') }}
{%- endmacro %}

{% macro default__format_column(column) -%}
    {{ return({'name': column.name, 'data_type': column.dtype, 'formatted': column.name ~ ' ' ~ column.dtype}) }}
{%- endmacro %}

{% macro format_columns(columns) -%}
    {% set formatted = [] %}
    {% for column in columns %}{% do formatted.append(adapter.dispatch('format_column', 'dbt')(column)) %}{% endfor %}
    {{ return(formatted) }}
{%- endmacro %}

{% macro default__get_assert_columns_equivalent(sql) -%}
    {{ return(assert_columns_equivalent(sql)) }}
{%- endmacro %}

{% macro assert_columns_equivalent(sql) -%}
    {%- set declared = get_column_schema_from_query(get_empty_schema_sql(model.columns)) if model.columns else [] -%}
    {%- set promised = format_columns(declared) | map(attribute='formatted') | sort -%}
    {%- set actual = format_columns(get_column_schema_from_query(sql)) | map(attribute='formatted') | sort -%}
    {%- if promised != actual %}{% do exceptions.raise_contract_error(promised, actual) %}{% endif -%}
{%- endmacro %}
