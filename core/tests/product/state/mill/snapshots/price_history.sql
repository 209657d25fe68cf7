{% snapshot price_history %}
{{ config(unique_key='grain', strategy='check', check_cols='all') }}
select * from {{ ref('prices') }}
{% endsnapshot %}
