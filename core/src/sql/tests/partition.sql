-- Is the output's `k` independent, with `k` as the key of every changing input?

-- a grouped key
select k, sum(x) as total from a group by k having count(*) > 1
--> independent

-- through CTEs, a window and a table that does not change
with ranked as (select *, row_number() over (partition by k, j order by ts) as n from a)
select r.k, d.label from ranked r left join d on d.j = r.j where n = 1
--> independent

-- a self join on the key
select l.k from a l join a r on l.k = r.k and l.ts < r.ts
--> independent

-- a self join off the key
select l.k from a l
join a r on l.j = r.j
--> unproven 2: a changing input is not joined on the key

-- one input by two columns
select l.k from a l join a r on l.k = r.j
--> mixed 1: the key is "j" of a, not its `k`

-- the listed column is chosen among equal ones
select b.k from b join a on a.j = b.k and a.k = b.k
--> independent

-- the key of a table that does not change
select d.k, count(a.x) as n from d left join a on a.k = d.k group by d.k
--> independent

-- a lookup through a table that does not change
select a.k from a, d, b where a.k = d.k and d.k = b.k
--> independent

-- the nullable side
select a.k from d
left join a on a.k = d.k
--> unproven 2: the key comes from a side of an outer join that may be NULL

-- an altered key
select k + 1 as k from a
--> mixed 1: the key is ("k" + 1) of a, not its `k`

-- also behind another obstacle
select lower(k) as k, sum(w) over (partition by w) as total from t
--> mixed 1: the key is lower("k") of t, not its `k`

-- a cast that keeps every value
with staged as (select k::int as k, x from a) select k::bigint as k, sum(x) from staged group by 1
--> independent

-- a cast that does not
select k::int as k from t
--> mixed 1: the key is cast("k" as int) of t, not its `k`

-- another partition
select k,
  sum(x) over (partition by j) as total from a
--> unproven 2: a window is not partitioned by the key

-- LIMIT
select k from a order by x
limit 10
--> mixed 2: LIMIT picks among all rows

-- a share of the total
select k, x / (select
  sum(x) from a) as share from a
--> mixed 2: it takes a total over all rows

-- a window over all rows
select k, rank() over (order by x) as place from a
--> mixed 1: a window without PARTITION BY runs over all rows

-- a window that nothing uses
select k from (select k, count(*) over () as n from a)
--> independent

-- totals and limits of a table that does not change
select k, x / (select count(*) from (select * from d limit 5)) as share from a
--> independent

-- ROLLUP
select k, sum(x) from a group by rollup (k)
--> mixed 1: ROLLUP, CUBE or GROUPING SETS adds a total over all rows

-- a total and a limit within one key
select k, (select sum(y) from b where b.k = a.k) as total, last.y
from a, lateral (select y from b where b.k = a.k order by ts desc limit 1) last
--> independent

-- the clock, unknown functions and other tables are no obstacle to a named key
select a.k, my_function(x), current_date from a join elsewhere e on e.id = a.j
--> independent

-- types that differ
select a.k from a join t on a.k = t.k
--> unproven 1: the key is compared with a value of another type

-- types that are not known
select a.k from a join u using (k)
--> unproven 1: the key is compared with a value that is not known to have its type

-- a column compared with itself needs no type
select l.k from u l join u r using (k)
--> independent

-- a key that `*` may hide
select * from o
--> unproven 1: `k` is not among the known columns

-- an input whose columns are not known
with staged as (select * from o) select k, count(*) from staged group by 1
--> independent

-- a condition that is not required
select a.k from a join b on a.k = b.k or a.x = b.y
--> unproven 1: a changing input is not joined on the key

-- a sample
select k from a tablesample bernoulli (10)
--> unproven 1: a changing input is sampled, or read as of another time

-- recursion
with recursive r as (select k from a union all select k + 1 from r where k < 5) select k from r
--> unproven 1: a CTE is recursive

-- a calendar that is recursive but does not change
with recursive r(n) as (select 1 union all select n + 1 from r where n < 5) select k, n from a, r
--> independent

-- [snowflake] names fold to upper case
select k, sum(x) as total from a group by all
--> independent

-- a join that the parser would take for an alias
select a.k from a positional join b
--> unreadable 1: POSITIONAL JOIN is not analysed

-- an alias that the parser would take for JSON
select k: j from a
--> unreadable 1: `name: value` is not analysed

-- a second statement
select k from a;
select k from b
--> unreadable 2: the parser stops at `select`

-- a syntax error
select k from a
where )
--> unreadable 2: Expected: an expression, found: )
