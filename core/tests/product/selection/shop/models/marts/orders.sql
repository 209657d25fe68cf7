{{ config(tags=['finance'], meta={'owner': 'ann', 'pii': true}) }} select * from {{ ref('stg_orders') }}
