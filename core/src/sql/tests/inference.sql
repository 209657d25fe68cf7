-- The shape and the key, as each changing input gives it; or the line that stands in the way.

-- the finest key
select k, date_trunc('day', ts) as day, sum(x) as total from a group by 1, 2
--> Keyed
--> k = a.k
--> day = a[ts] date_trunc('day', "ts")

-- an expression through a view
with events as (select cast(payload->>'account' as int) as account, x from a)
select account, count(*) as n from events group by account
--> Keyed
--> account = a[payload] cast(("payload" ->> 'account') as int)

-- substitution keeps the order of operations
select n * 2 as m from (select k + j as n from a) group by n
--> Keyed
--> m = a[k j] (("k" + "j") * 2)

-- parts that follow from others are dropped
select k, k + 1 as next, k as again, 'all' as label, max(x) as top from a group by k
--> Keyed
--> k = a.k

-- a coarser operator decides
select k, j, sum(sum(x)) over (partition by k order by j) as running from a group by k, j
--> Keyed
--> k = a.k

-- a map needs no key
select k, x * 2 as twice, ts, payload, label from a left join d using (k) where x > 0
--> RowWise
--> k = a.k
--> twice = a[x] ("x" * 2)
--> ts = a.ts

-- UNION ALL carries what all its branches do
select 'a' as kind, ts, null as y from a union all select 'b', ts, y from b
--> RowWise
--> kind = a[] 'a', b[] 'b'
--> ts = a.ts, b.ts

-- a map that carries nothing
select label from a join d on d.j < a.j
--> 1: no column is a key; with `label`, a changing input is not joined on the key

-- joins between changing inputs, with integers of two widths
select a.k, x, y, z from a join b on a.k = b.k left join c on c.k = b.k
--> Keyed
--> k = a.k, b.k, c.k

-- a bucket of a column that is joined on
select cast(a.ts as date) as day, count(*) as n from a join b on a.ts = b.ts group by 1
--> Keyed
--> day = a[ts] cast("ts" as date), b[ts] cast("ts" as date)

-- a join on buckets
select date_trunc('day', a.ts) as day from a join b on date_trunc('day', a.ts) = date_trunc('day', b.ts)
--> Keyed
--> day = a[ts] date_trunc('day', "ts"), b[ts] date_trunc('day', "ts")

-- a cast makes the types agree
select a.k from a join t on a.k = t.k::int
--> Keyed
--> k = a.k, t[k] cast("k" as int)

-- a right join
select b.k, x from a right join b on a.k = b.k
--> Keyed
--> k = a.k, b.k

-- full joins, with the key from any side
select k, x, y, z from a full join b using (k) full join c using (k)
--> Keyed
--> k = a.k, b.k, c.k

-- semi and anti joins
select k, x from a semi join b using (k) anti join c using (k)
--> Keyed
--> k = a.k, b.k, c.k

-- IN and NOT EXISTS
select k, x from a where k in (select k from b) and not exists (select 1 from c where c.k = a.k)
--> Keyed
--> k = a.k, b.k, c.k

-- QUALIFY and named windows
select * from b qualify row_number() over w = 1 window w as (partition by k order by ts desc)
--> Keyed
--> k = b.k

-- DISTINCT and EXCEPT
select distinct k, x from a except select k, y from b
--> Keyed
--> k = a.k, b.k
--> x = a.x, b.y

-- DISTINCT ON
select distinct on (k) k, y from b order by k, ts desc
--> Keyed
--> k = b.k

-- UNNEST
select k, tag from c, unnest(tags) as e(tag)
--> RowWise
--> k = c.k

-- an ordered aggregate
select k, string_agg(s, ',' order by ts) as all_s from a group by k
--> Keyed
--> k = a.k

-- the clock in a column that is not used
with staged as (select *, now() as seen from b) select k, sum(y) as total from staged group by k
--> Keyed
--> k = b.k

-- DuckDB takes the column before the alias
select j as k, count(*) as n from a group by k, j qualify rank() over (partition by k order by n) = 1
--> 1: no column is a key; with `k`, a window is not partitioned by the key

-- [bigquery] BigQuery takes the alias, and has bare units
select date_trunc(ts, DAY) as ts, count(*) as n from a group by ts
--> Keyed
--> ts = a[ts] date_trunc(`ts`, day)

-- NOT IN
select k from a where k not in (select k from b)
--> 1: no column is a key; with `k`, NOT IN changes for every key when a NULL arrives

-- NOT IN, spelt otherwise
select k from a where not (k in (select k from b))
--> 1: no column is a key; with `k`, a subquery is not tied to the key

-- IN as a value, where NULL shows
select k, k in (select k from b) as found from a
--> 1: no column is a key; with `k`, a subquery is not tied to the key

-- ROLLUP
select k, j, sum(x) as total from a group by k, rollup (j)
--> 1: no column is a key; with `k`, ROLLUP, CUBE or GROUPING SETS adds subtotals

-- the nullable side
select b.k, count(*) as n from a left join b on a.k = b.k group by b.k
--> 1: no column is a key; with `k`, the key comes from a side of an outer join that may be NULL

-- one side of a full join
select a.k from a full join b on a.k = b.k
--> 1: no column is a key; with `k`, the key comes from one side of a full join, which may be NULL

-- a join that coerces
select a.k from a join t on a.k = t.k
--> 1: no column is a key; with `k`, the key is compared with a value of another type

-- a union that coerces
select k from a union all select k from t
--> 1: no column is a key; with `k`, the key is not known to have one type in all branches of a set operation

-- 0.0 and -0.0 are one group and two texts
select cast(z as varchar) as name from c group by z
--> 1: no column is a key; with `name`, GROUP BY does not include the key

-- nor can a filter be trusted to tell them apart
select cast(z as varchar) as name from c group by 1
--> 1: no column is a key; with `name`, the key is computed from a floating-point column

-- one input by two keys
select k from a union all select j from a
--> 1: no column is a key; with `k`, one input is read by two keys, "k" and "j"

-- operators whose precedence differs by warehouse
select k + j || s as name, count(*) as n from a group by 1
--> 1: no column of the output carries a key of this input

-- a total
select count(*) as n from a
--> 1: it takes a total over all rows

-- the clock
select k from a
where ts > current_date - 3
--> 2: `current_date` changes from run to run

-- [postgres] the clock in a string
select k from a where ts > 'yesterday'
--> 1: `'yesterday'` changes from run to run

-- [postgres] the clock in a function's default
select k, age(ts) from a
--> 1: `age` changes from run to run

-- the session
select k, current_user as who from a
--> 1: `current_user` changes from run to run

-- chance, also on the side that does not change
select a.k from a join (select * from d where random() < 0.5) r using (k)
--> 1: `random` changes from run to run

-- a function that is not known
select k, my_schema.lower(s) as name from a
--> 1: `my_schema.lower` is not known to be deterministic

-- an aggregate that depends on order
select k, list(x) as xs from a group by k
--> 1: `list` depends on the order of rows, and has no ORDER BY

-- a window without an order
select k from a qualify row_number() over (partition by k order by k) = 1
--> 1: `row_number` depends on the order of rows, and has no ORDER BY

-- a frame without an order
select k, sum(x) over (partition by k rows 1 preceding) as pair from a
--> 1: `sum` depends on the order of rows, and has no ORDER BY

-- DISTINCT ON without an order
select distinct on (k) k, y from b
--> 1: DISTINCT ON has no ORDER BY that picks its row

-- any row of a table that does not change
select k, (select label from d limit 1) as label from a
--> 1: LIMIT has no ORDER BY

-- a sample of a table that does not change
select a.k from a join d tablesample bernoulli (10) on a.k = d.k
--> 1: a table is sampled, or read as of another time

-- a table function
select a.k from a join read_csv('rates.csv') r on r.k = a.k
--> 1: it reads from the table function `read_csv`

-- a table outside the catalog
select a.k from a join raw.rates r on r.k = a.k
--> 1: raw.rates is no model or source, so a change in it would go unseen

-- recursion
with recursive r(n) as (select 1 union all select n + 1 from r where n < 5) select k, n from a, r
--> 1: a CTE is recursive

-- a name that could be two things
select o.k, amount from o, p
--> 1: it is not known what `amount` refers to

-- nothing changes
select k from d
--> 1: it reads no input whose changes are tracked

-- [postgres] JSON cannot be compared, but text from it can
select payload->'id' as id, payload->>'name' as name from a
--> RowWise
--> name = a[payload] ("payload" ->> 'name')

-- [trino] a type that the parser cannot write out again
select k, cast(row(j, x) as row(p int, q int)).p as p from a
--> RowWise
--> k = a.k
