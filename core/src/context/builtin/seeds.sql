{# Loading a seed from a template. The engine's own way calls only seed_column_type. #}

{% macro default__seed_column_type(column_type) -%}
    {{ return(column_type) }}
{%- endmacro %}

{% macro default__get_binding_char() -%}
    {{ return('%s') }}
{%- endmacro %}

{% macro default__get_batch_size() -%}
    {{ return(10000) }}
{%- endmacro %}

{% macro get_seed_column_quoted_csv(model, column_names) -%}
    {% set quoted = [] %}
    {% for name in column_names %}
        {% do quoted.append(adapter.quote_seed_column(name, model.config.get('quote_columns'))) %}
    {% endfor %}
    {{ return(quoted | join(', ')) }}
{%- endmacro %}

{% macro default__create_csv_table(model, agate_table) -%}
    {% set declared = model.config.get('column_types', {}) %}
    {% set definitions = [] %}
    {% for name in agate_table.column_names %}
        {% set type = seed_column_type(declared[name]) if declared.get(name) else adapter.convert_type(agate_table, loop.index0) %}
        {% do definitions.append(get_seed_column_quoted_csv(model, [name]) ~ ' ' ~ type) %}
    {% endfor %}
    {% set statement = 'create table ' ~ this.render() ~ ' (' ~ definitions | join(', ') ~ ')' %}
    {% do adapter.execute(statement, auto_begin=true) %}
    {{ return(statement) }}
{%- endmacro %}

{% macro default__reset_csv_table(model, full_refresh, old_relation, agate_table) -%}
    {% if not full_refresh %}
        {% do adapter.truncate_relation(old_relation) %}
        {{ return('delete from ' ~ old_relation.render()) }}
    {% endif %}
    {% do adapter.ensure_transaction() %}
    {% do adapter.drop_relation(old_relation) %}
    {{ return(create_csv_table(model, agate_table)) }}
{%- endmacro %}

{% macro default__load_csv_rows(model, agate_table) -%}
    {% set names = agate_table.column_names %}
    {% set start = 'insert into ' ~ this.render() ~ ' (' ~ get_seed_column_quoted_csv(model, names) ~ ') values ' %}
    {% set markers = '(' ~ ([get_binding_char() | trim] * names | length) | join(', ') ~ ')' %}
    {% for rows in agate_table.rows | batch(get_batch_size() | int) %}
        {% set values = [] %}
        {% for row in rows %}{% do values.extend(row) %}{% endfor %}
        {% do adapter.add_query(start ~ ([markers] * rows | length) | join(', '), bindings=values) %}
    {% endfor %}
    {{ return(start ~ markers) }}
{%- endmacro %}

{% macro default__get_csv_sql(create_or_truncate_sql, insert_sql) -%}
{{ create_or_truncate_sql }};
{{ insert_sql }}
{%- endmacro %}
