{# The newest row of a source. The second column is null, so that the call's clock is used. #}

{% macro collect_freshness(source, loaded_at_field, filter) %}
  {{ return(adapter.dispatch('collect_freshness', 'dbt')(source, loaded_at_field, filter)) }}
{% endmacro %}

{% macro default__collect_freshness(source, loaded_at_field, filter) %}
  {% set newest = 'select max(' ~ loaded_at_field ~ '\n) from ' ~ source %}
  {% set condition = '\nwhere ' ~ filter if filter else '' %}
  {{ return(dbt.default__collect_freshness_custom_sql(source, newest ~ condition)) }}
{% endmacro %}

{% macro collect_freshness_custom_sql(source, loaded_at_query) %}
  {{ return(adapter.dispatch('collect_freshness_custom_sql', 'dbt')(source, loaded_at_query)) }}
{% endmacro %}

{% macro default__collect_freshness_custom_sql(source, loaded_at_query) %}
  {% call statement('collect_freshness', fetch_result=true, auto_begin=false) %}
select (
{{ loaded_at_query }}
) as max_loaded_at, cast(null as timestamp) as snapshotted_at
  {% endcall %}
  {{ return(load_result('collect_freshness')) }}
{% endmacro %}
