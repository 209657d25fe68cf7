{# One field of an event's JSON payload: text, unless a type is given. #}
{% macro payload_field(name, type=none) -%}
    {%- set text = adapter.dispatch('json_text', 'bank')('payload', name) -%}
    {%- if type -%}
        cast({{ text }} as {{ type }})
    {%- else -%}
        {{ text }}
    {%- endif -%}
{%- endmacro %}

{% macro duckdb__json_text(column, name) -%}
    json_extract_string({{ column }}, '$.{{ name }}')
{%- endmacro %}

{% macro postgres__json_text(column, name) -%}
    (cast({{ column }} as jsonb) ->> '{{ name }}')
{%- endmacro %}
