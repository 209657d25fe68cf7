select 2 as version, current_date as day
