-- What differs between two versions of a query.

-- comments, layout, case, parentheses and aliases
select l.k, sum(l.x) as total from a l join b r on l.k = r.k where l.x > 0 and y < 3 group by 1
;
SELECT one.K, /* all of it */ SUM(x) AS total
FROM A AS one INNER JOIN b ON (one.k = b.k) WHERE (x > 0) AND y < 3 GROUP BY one.k
--> same

-- a CTE that only passes rows on
select k, x::int from a where j = 1
;
with staged as (select * from a), done as (select k, cast(x as INT) from staged where j = 1) from done
--> same

-- a new column
select k, sum(x) from a group by k
;
select k, sum(x), my_function(max(j)) from a group by k
--> same

-- a new column under DISTINCT
select distinct k from a
;
select distinct k, j from a
--> changed rows

-- a definition in a CTE
with s as (select k, x * 2 as n, j from a) select k, n + 1, j from s
;
with s as (select k, x * 3 as n, j from a) select k, n + 1, j from s
--> changed column 1

-- the case of a string
select k, s = 'a' from a
;
select k, s = 'A' from a
--> changed column 1

-- a filter in a CTE
with s as (select * from a where x > 0) select k from s
;
with s as (select * from a where x >= 0) select k from s
--> changed rows

-- the kind of join
select x from a join b using (k)
;
select x from a left join b using (k)
--> changed rows

-- the side of a self join
select l.x from a l join a r on l.j = r.k
;
select r.x from a l join a r on l.j = r.k
--> changed column 0

-- the inner or the outer row
select (select max(i.x + i.j) from a i) from a o
;
select (select max(i.x + o.j) from a i) from a o
--> changed column 0

-- a subquery's filter
select k, (select max(y) from b where y > 0) from a
;
select k, (select max(y) from b where y > 1) from a
--> changed column 1

-- the order and the frame of a window
select sum(x) over (order by ts), sum(x) over (order by ts), sum(x) over w from a window w as (order by j)
;
select sum(x) over (order by ts desc), sum(x) over (order by ts rows 1 preceding), sum(x) over (order by j) from a
--> changed column 0, column 1

-- parentheses that may matter
select k + (j || s) from a
;
select k + j || s from a
--> changed column 0

-- a first aggregate
select 1 from a
;
select 1, count(*) from a
--> changed rows

-- UNION and UNION ALL
select k from a union all select k from b
;
select k from a union select k from b
--> changed rows

-- columns that are not known
select * from o
;
select * exclude (secret) from o
--> changed rows

-- a new UNNEST
select k from c
;
select k, unnest(tags) as tag from c
--> changed rows
