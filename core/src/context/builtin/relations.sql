{# Finding, making and dropping relations, for a project's own materializations. #}

{% macro default__get_or_create_relation(database, schema, identifier, type) -%}
    {% set found = adapter.get_relation(database, schema, identifier) %}
    {{ return((found is not none, found or api.Relation.create(database, schema, identifier, type))) }}
{%- endmacro %}

{% macro drop_relation_if_exists(relation) -%}
    {% if relation is not none %}{% do adapter.drop_relation(relation) %}{% endif %}
{%- endmacro %}

{% macro default__drop_table(relation) -%}
    {{ return(dbt.default__get_drop_sql(relation.incorporate(type='table'))) }}
{%- endmacro %}

{% macro default__drop_view(relation) -%}
    {{ return(dbt.default__get_drop_sql(relation.incorporate(type='view'))) }}
{%- endmacro %}

{% macro default__drop_materialized_view(relation) -%}
    {{ return(dbt.default__get_drop_sql(relation.incorporate(type='materialized_view'))) }}
{%- endmacro %}

{% macro default__handle_existing_table(full_refresh, old_relation) -%}
    {% do adapter.drop_relation(old_relation) %}
{%- endmacro %}

{# A whole materialization, which a project's own may end with. #}
{% macro create_or_replace_view() -%}
    {{ return(dbt.materialization_view_default()) }}
{%- endmacro %}

{% macro default__drop_schema_named(schema_name) -%}
    {% do adapter.drop_schema(api.Relation.create(schema=schema_name)) %}
{%- endmacro %}

{% macro default__get_create_sql(relation, sql) -%}
    {% if relation.is_table %}
        {{ return(get_create_table_as_sql(false, relation, sql)) }}
    {% elif relation.is_view %}
        {{ return(get_create_view_as_sql(relation, sql)) }}
    {% elif relation.is_materialized_view %}
        {{ return(get_create_materialized_view_as_sql(relation, sql)) }}
    {% endif %}
    {% do exceptions.raise_compiler_error('cannot create ' ~ relation ~ ' as a ' ~ relation.type) %}
{%- endmacro %}

{# With no predicates, every row of the table is replaced. #}
{% macro default__get_insert_overwrite_merge_sql(target, source, dest_columns, predicates, include_sql_header=false) -%}
{%- set columns = get_quoted_csv(dest_columns | map(attribute='name')) -%}
{{ config.get('sql_header') or '' if include_sql_header }}
delete from {{ target }} as DBT_INTERNAL_DEST
where true {%- for predicate in predicates or [] %} and ({{ predicate }}){% endfor %};
insert into {{ target }} ({{ columns }})
select {{ columns }} from {{ source }} as DBT_INTERNAL_SOURCE
{%- endmacro %}
