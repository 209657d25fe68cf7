{% macro cents(x) %}{{ dbt.type_int() }}{% endmacro %}
