-- The grain, each aggregate column's measure, and what crosses a bound in 2001.

-- measures see through CTEs and aliases
with paid as (select k as id, x as amount, s from a where j = 1)
select id, sum(amount) as total, count(1) filter (where 'x' = s) as n from paid group by id
--> grain [0]
--> sum(a.x) from [a] by [a.k] where [1 = a.j]
--> count(*) from [a] by [a.k] where ['x' = a.s, 1 = a.j]

-- the same, spelt directly
select count(*) as n, SUM(a.x) as total, k from a where s = 'x' and j = 1 group by all
--> grain [2]
--> count(*) from [a] by [a.k] where ['x' = a.s, 1 = a.j]
--> sum(a.x) from [a] by [a.k] where ['x' = a.s, 1 = a.j]

-- over a join, in one row
select count(distinct y) as n from a join b on b.k = a.k
--> grain []
--> count distinct(b.y) from [a, b] by [] where [a.k = b.k]

-- the grain passes through a CTE
with days as (select cast(ts as date) as day, k from a group by cast(ts as date), k)
select k, 1 as one, day from days where k > 0
--> grain [0, 2]

-- but not without all its columns
select k from a group by k, j
--> no grain

-- nor through a join
select k from (select distinct k from a) join b using (k)
--> no grain

-- DISTINCT
select distinct k, j from a
--> grain [0, 1]

-- DISTINCT ON
select distinct on (j) k, j from a
--> grain [1]

-- a running total, and a total for each key
select ts, sum(x) over (partition by k order by ts) as running,
  max(x) over (partition by k) as top from a where ts >= '2001-01-01'
--> no grain
--> 1: Window("sum")

-- windows within a period, or over another table
select ts, rank() over (partition by cast(ts as date) order by x) as place, n
from a join (select k, count(*) over () as n from d) using (k) where ts >= '2001-01-01'
--> no grain
--> 1: Periods([Day])

-- a running total before the filter
select * from (select ts, sum(x) over (order by ts) as running from a) where ts >= '2001-01-01'
--> no grain
