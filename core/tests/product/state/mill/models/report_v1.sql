select 1 as version, current_date as day
