-- Each column's origins (`~` transformed, `?` unknown), then the columns that decide the rows.

-- copies, transformations and uses
with big as (select k, x + j as n, s from a where ts is not null)
select big.k as id, sum(n) as total, 1 as one from big join d on d.label = s group by 1 order by 2
--> id: a.k, total: ~a.j ~a.x, one:
--> Filter a.ts
--> Join a.s, d.label
--> Group a.k
--> Order a.j, a.x

-- an unused CTE decides nothing
with unused as (select k from a where x > 0) select y from b
--> y: b.y

-- EXCLUDE, REPLACE and RENAME
select * exclude (j, payload, s) replace (x + j as x) rename (ts as seen) from a
--> k: a.k, x: ~a.j ~a.x, seen: a.ts

-- [bigquery] EXCEPT
select b.* except (ts), d.label from b, d
--> k: b.k, y: b.y, label: d.label

-- a qualified EXCLUDE, and DuckDB's names for repeats
select * exclude (t.w) from b, t
--> k: b.k, y: b.y, ts: b.ts, k_1: t.k

-- USING keeps the left's place in DuckDB
select * from d right join (select j, x from a) using (j)
--> k: d.k, j: a.j, label: d.label, x: a.x
--> Join d.j, a.j

-- [postgres] and comes first elsewhere
select * from (select y, k from b) l natural full join t
--> k: ~b.k ~t.k, y: b.y, w: t.w
--> Join b.k, t.k

-- set operations go by position
select k, x from a union all select y, k + 1 from b
--> k: a.k b.y, x: a.x ~b.k

-- or by name
select k, x from a union all by name select y, k from b
--> k: a.k b.k, x: a.x, y: b.y

-- EXCEPT only filters
select k from a except select y from b
--> k: a.k
--> Filter a.k, b.y

-- correlated subqueries
select (select max(y) from b where b.k = j) as top from a where exists (select * from t where w = x)
--> top: ~b.y
--> Filter a.j, a.x, b.k, t.w

-- windows and QUALIFY
select lag(x) over (partition by k order by ts) as before from a qualify rank() over (order by j) = 1
--> before: ~a.k ~a.ts ~a.x
--> Filter a.j

-- lateral aliases yield to columns
select x + 1 as n, n as m, j as x, x as other from a where m > 0
--> n: ~a.x, m: ~a.x, x: a.j, other: a.x
--> Filter a.x

-- HAVING takes the alias of a column that is not grouped
select k, sum(j) as x from a group by k having x > 0
--> k: a.k, x: ~a.j
--> Filter a.j
--> Group a.k

-- [postgres] names fold, and unnamed columns take their function's name
select K, Max(x), ts::date, 1 + 1 from A group by k, ts
--> k: a.k, max: ~a.x, ts: ~a.ts, _:
--> Group a.k, a.ts

-- [snowflake] units are no columns, and FLATTEN has its own
select dateadd(day, x, ts) as due, f.value:id::int as id from a, lateral flatten(input => payload) f
--> DUE: ~A.TS ~A.X, ID: ~A.PAYLOAD
--> Join A.PAYLOAD

-- [generic] where warehouses disagree
select j as k from a group by k
--> k: a.j
--> uses ?

-- UNNEST
select tag, unnest(tags) as again from c, unnest(tags) as e(tag)
--> tag: ~c.tags, again: ~c.tags
--> Join c.tags

-- [bigquery] an array of structs, unnested by its path
select item.price, sku, n from o, o.items as item, unnest(generate_array(1, o.x)) as n
--> price: ~o.items, sku: ?, n: ~o.x
--> Join o.items, o.x

-- [trino] a map, and a lambda
select name, transform(tags, k -> k || name) as tagged from c cross join unnest(tags) as m (name, value)
--> name: ~c.tags, tagged: ~c.tags
--> Join c.tags

-- [trino] `user` is a name like any other
select user, user.id from o
--> user: o.user, id: ~o.user

-- a struct that the query builds
with packed as (select {'id': k, 'more': struct_pack(n := x + 1, s := s)} as r from a)
select r.id, r.more.n, packed.r.more as both from packed
--> id: a.k, n: ~a.x, both: ~a.s ~a.x

-- [bigquery] the fields of a struct
select r.* from (select struct(k, x as n) as r from a)
--> k: a.k, n: a.x

-- lambdas, and arrows that are none
select list_transform([j], k -> k + x) as l, list_filter([j], lambda x: x > k) as m, payload->'s' as v from a
--> l: ~a.j ~a.x, m: ~a.j ~a.k, v: ~a.payload

-- chained calls
select s.lower().trim() as clean, a.s.upper() as loud from a
--> clean: ~a.s, loud: ~a.s

-- a whole row
select to_json(t) as doc from t
--> doc: ~t.k ~t.w

-- VALUES
select v.*, w.col0 from a, (values (1, x), (2, j)) v(n, m), (values (k)) w
--> n:, m: a.j a.x, col0: a.k

-- recursion feeds one column from another
with recursive r(m, n) as (select k, x from a union all select m + n, n from r where m < 9) select * from r
--> m: ~a.k ~a.x, n: a.x
--> Filter a.k, a.x

-- unknown columns resolve where there is one reading
with staged as (select * exclude (secret), 1 as one from o) select id, label, one from staged, d
--> id: o.id, label: d.label, one:

-- and pass through `*`
select * exclude (secret) replace (lower(name) as name) from (select * from o)
--> name: ~o.name
--> more o.* except [name secret]

-- two inputs that may have it
select o.id, amount from o join p using (k)
--> id: o.id, amount: ?
--> Join o.k, p.k

-- an alias or a column
select id as key, key + 1 as next from o
--> key: o.id, next: ?

-- an inner or an outer column
select k from a where exists (select 1 from o where x = 1)
--> k: a.k
--> uses ?

-- positions behind `*` are not known
select k, x from a union all select * from o
--> k: a.k ?, x: a.x ?
--> more ?
--> Filter a.k, a.x

-- a table function
select r.rate from read_csv('rates.csv') r
--> rate: ?

-- columns chosen by a pattern
select columns('k.*') from a
--> unreadable 1: `columns(…)` is not analysed

-- a test that the parser would take for an alias
select k isnull from a
--> unreadable 1: ISNULL is not analysed

-- an operator that the parser lacks
select s glob 'a*' from a
--> unreadable 1: the parser does not know an operator
