-- The tables and the input columns that are named, and the names that certainly do not exist.

-- a CTE is no table, and `*` names no column
with b as (select * from a)
select k from b
join raw.rates r on r.id = b.j
join a again on true
--> tables a[1, 4], raw.rates[3] outside
--> named a.j@3, raw.rates.id@3

-- columns that nothing uses are still needed
with staged as (select k, x from a)
select k from staged
--> tables a[1]
--> named a.k@1, a.x@1

-- missing from a table, a CTE, USING and EXCLUDE
with staged as (select k from a)
select b.gone, x,
  * exclude (lost)
from staged join b using (y)
--> tables a[1], b[4]
--> named a.k@1, b.y@4
--> missing y as y@4, gone as b.gone@2, x as x@2, lost as lost@3

-- an input that may have it
select maybe from a, o
--> tables a[1], o[1]
--> named o.maybe@1

-- except where it was left out
select secret from (select * exclude (secret) from o) s
--> tables o[1]
--> named o.secret@1
--> missing secret as secret@1

-- names that the warehouse provides
select rowid, current_user, (select "count_star()" from (select count(*) from b)) from a
--> tables a[1], b[1]

-- [postgres] an alias is out of sight in WHERE, and quotes keep the case
select x as n, "K" from a where n > 0
--> tables a[1]
--> named a.x@1
--> missing K as K@1, n as n@1

-- [bigquery] a keyword among the arguments of a function that is not known
select normalize(s, NFKC), lower(gone) from a
--> tables a[1]
--> named a.s@1
--> missing gone as gone@1

-- DuckDB's name for the select list
select k as n, alias.n + 1 from a
--> tables a[1]
--> named a.k@1
