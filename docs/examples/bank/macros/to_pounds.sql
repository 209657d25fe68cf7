{# Pence as pounds. It multiplies because DuckDB divides decimals in floating point. #}
{% macro to_pounds(pence) -%}
    round(cast({{ pence }} as {{ dbt.type_numeric() }}) * 0.01, 2)
{%- endmacro %}
