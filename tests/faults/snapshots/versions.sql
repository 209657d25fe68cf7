{% snapshot versions %}
{{ config(strategy='check', check_cols='all', unique_key='id') }}
{{ entries() }}
{% endsnapshot %}
