{{ config(severity='warn') }} select * from {{ ref('orders') }}, {{ ref('calendar') }} where false
