{{ config(materialized='table') }}
{{ entries() }}
