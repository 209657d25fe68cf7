select 3 as version, current_date as day
