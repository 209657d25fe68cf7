{% macro grams(kilos) %}{{ kilos }} * {{ thousand() }}{% endmacro %}

{% macro thousand() %}1000{% endmacro %}
