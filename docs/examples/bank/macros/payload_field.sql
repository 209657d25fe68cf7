{# One field of an event's JSON payload: text, unless a type is given. #}
{% macro payload_field(name, type=none) -%}
    {{- json_field('payload', name, type) -}}
{%- endmacro %}
