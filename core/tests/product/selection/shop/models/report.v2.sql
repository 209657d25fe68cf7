{{ config(materialized='incremental', unique_key=['id', 'day']) }} select * from {{ ref('shop', 'customers') }}
