{{ config(materialized='ephemeral') }} select * from {{ source('farm', 'carts') }}
