{{ config(materialized='incremental', unique_key='id') }}
select id, cost from {{ ref('costs') }}
{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}
