//! What is bound to a relation, and the statements that would make each such thing again.

use std::collections::BTreeMap;

use itertools::Itertools;
use petgraph::algo::toposort;
use petgraph::graphmap::DiGraphMap;

use super::catalog::{self, GRANTEE, list};
use super::dialect::{Postgres, quoted};
use crate::diagnostic::{Code, Error, Result};
use crate::warehouse::connection::texts;
use crate::warehouse::{BoundView, Connection, Relation, RelationKind, Schema};

pub(super) type Oid = u32;

/// Each view, as `ev_class`, with each relation that it reads, as `refobjid`.
pub(super) const READS: &str = "pg_depend join pg_rewrite
    on classid = 'pg_rewrite'::regclass and objid = pg_rewrite.oid and rulename = '_RETURN'
    and refclassid = 'pg_class'::regclass and refobjid <> ev_class";

#[derive(PartialEq, Eq)]
pub(super) struct View {
    pub(super) oid: Oid,
    pub(super) relation: Relation,
    pub(super) kind: RelationKind,
    /// As SQL.
    pub(super) owner: String,
    /// Whether the session's role may change it.
    pub(super) is_ours: bool,
    /// Those of the relations that it reads which are being replaced, or depend on one that is.
    pub(super) parents: Vec<Oid>,
}

pub(super) fn parse_oid(text: &str) -> Result<Oid> {
    text.parse()
        .map_err(|_| Error::new(Code::Internal, format!("'{text}' is not an OID")))
}

fn relation(dialect: &Postgres, schema: &str, name: &str) -> Relation {
    Relation {
        schema: Some(Schema {
            database: Some(quoted(&dialect.database)),
            name: quoted(schema),
        }),
        name: quoted(name),
    }
}

/// Every view that reads `root`, however indirectly, each before those that it reads. Two sessions
/// get the views that they share in one order, and it is the order in which a reader locks them.
pub(super) fn views(
    dialect: &Postgres,
    connection: &mut dyn Connection,
    root: Oid,
) -> Result<Vec<View>> {
    let sql = format!(
        "with recursive edge (parent, child) as (
             select 0::oid, {root}::oid
             union
             select child, reader.ev_class
             from edge, lateral (select ev_class from {READS} where refobjid = child offset 0) as reader
         )
         select parent, child, nspname, relname, relkind, relowner::regrole, pg_has_role(relowner, 'usage')
         from edge
         join pg_class on pg_class.oid = child
         join pg_namespace on pg_namespace.oid = relnamespace
         where child <> {root} and relpersistence <> 't'
         order by child, parent"
    );
    let (mut views, mut graph) = (BTreeMap::new(), DiGraphMap::<Oid, ()>::new());
    for [parent, child, schema, name, relkind, owner, is_ours] in texts(connection, &sql)? {
        let (parent, oid) = (parse_oid(&parent)?, parse_oid(&child)?);
        graph.add_edge(oid, parent, ());
        let view = views.entry(oid).or_insert_with(|| View {
            oid,
            relation: relation(dialect, &schema, &name),
            kind: catalog::kind(&relkind),
            owner,
            is_ours: is_ours == "true",
            parents: Vec::new(),
        });
        view.parents.push(parent);
    }
    let circle = |_| {
        Error::new(
            Code::Cycle,
            "the views that read this relation read each other in a circle",
        )
    };
    let mut heights = BTreeMap::<Oid, usize>::new();
    for oid in toposort(&graph, None).map_err(circle)? {
        let above = *heights.entry(oid).or_default() + 1;
        for parent in graph.neighbors(oid) {
            heights
                .entry(parent)
                .and_modify(|it| *it = above.max(*it))
                .or_insert(above);
        }
    }
    Ok(views
        .into_values()
        .sorted_by_key(|view| heights[&view.oid])
        .collect())
}

pub(super) struct Definition {
    /// What follows the name in `create view`: its options and its query.
    pub(super) body: String,
    pub(super) has_rows: bool,
}

/// A definition names its relations as they are called now, so it is read before any is renamed.
pub(super) fn definitions(
    connection: &mut dyn Connection,
    views: &[View],
) -> Result<Vec<Definition>> {
    if views.is_empty() {
        return Ok(Vec::new());
    }
    let sql = format!(
        "select concat('with (' || array_to_string(reloptions, ', ') || ')', ' as ', rtrim(pg_get_viewdef(oid), ';')),
                relispopulated
         from unnest(array[{}]::oid[]) with ordinality as wanted (oid, place)
         left join pg_class using (oid)
         order by place",
        views.iter().map(|view| view.oid).join(", ")
    );
    let rows = texts(connection, &sql)?.into_iter();
    Ok(rows
        .map(|[body, has_rows]| Definition {
            body,
            has_rows: has_rows == "true",
        })
        .collect())
}

/// The statements that give a new relation of the same name the owner, privileges, comments and
/// triggers of this one. For a view they also move its indexes and defaults.
pub(super) fn belongings(connection: &mut dyn Connection, oid: Oid) -> Result<Vec<String>> {
    let sql = format!(
        "with old as (
             select *, oid::regclass::text as name,
                    case relkind when 'v' then 'view' when 'm' then 'materialized view' else 'table' end as noun
             from pg_class where oid = {oid}
         ),
         columns as (select * from pg_attribute where attrelid = {oid} and attnum > 0 and not attisdropped),
         privileges as (
             select '' as columns, granted.* from old, aclexplode(coalesce(relacl, acldefault('r', relowner))) as granted
             union all
             select format('(%I)', attname), granted.* from columns, aclexplode(attacl) as granted
         ),
         statements (step, sql) as (
             select 1, format('alter table %s owner to %s', name, relowner::regrole) from old
             union all
             select 2, format('revoke all on %s from %s', name, {GRANTEE})
             from old, pg_default_acl, aclexplode(defaclacl)
             where defaclobjtype = 'r' and grantee <> relowner
             union all
             select 3, format('grant %s %s on %s to %s %s', privilege_type, columns, name, {GRANTEE},
                              case when is_grantable then 'with grant option' end)
             from old, privileges
             union all
             select 4, format('comment on %s %s is %L', noun, name, obj_description(oid, 'pg_class')) from old
             union all
             select 4, format('comment on column %s.%I is %L', name, attname, col_description(oid, attnum))
             from old, columns where col_description(oid, attnum) is not null
             union all
             select 4, format('alter view %s alter %I set default %s', name, attname, pg_get_expr(adbin, adrelid))
             from old, columns join pg_attrdef on (adrelid, adnum) = (attrelid, attnum) where relkind = 'v'
             union all
             select 5, format('drop index if exists %s; %s; comment on index %1$s is %3$L', indexrelid::regclass,
                              pg_get_indexdef(indexrelid), obj_description(indexrelid, 'pg_class'))
             from old, pg_index where indrelid = {oid} and relkind = 'm'
             union all
             select 6, pg_get_triggerdef(oid) from pg_trigger where tgrelid = {oid} and not tgisinternal
             union all
             select 6, pg_get_ruledef(oid) from pg_rewrite where ev_class = {oid} and rulename <> '_RETURN'
         )
         select sql from statements order by step"
    );
    list(connection, &sql)
}

/// What would make `view` again, once its name is free.
pub(super) fn remade(
    connection: &mut dyn Connection,
    view: &View,
    definition: &Definition,
) -> Result<BoundView> {
    let (relation, is_materialized) = (&view.relation, view.kind == RelationKind::MaterializedView);
    let mut belongings = belongings(connection, view.oid)?;
    // A refresh runs the query as the view's owner, where `create` would run it as this session's role.
    if is_materialized && definition.has_rows {
        belongings.push(format!("refresh materialized view {relation}"));
    }
    let (kind, body) = (view.kind.keyword(), &definition.body);
    let ending = if is_materialized { " with no data" } else { "" };
    Ok(BoundView {
        relation: relation.clone(),
        definition: format!("create {kind} {relation} {body}{ending}"),
        belongings,
    })
}

pub(super) fn bound_views(
    dialect: &Postgres,
    connection: &mut dyn Connection,
    relation: &Relation,
) -> Result<Vec<BoundView>> {
    let condition = catalog::is(dialect, relation)?;
    let sql = format!("select oid from pg_class where {condition}");
    let Some(root) = list(connection, &sql)?.pop() else {
        return Ok(Vec::new());
    };
    let views = views(dialect, connection, parse_oid(&root)?)?;
    let definitions = definitions(connection, &views)?;
    let innermost_first = views.iter().zip(&definitions).rev();
    innermost_first
        .map(|(view, definition)| remade(connection, view, definition))
        .collect()
}

/// A view reads with its owner's privileges. These statements give the owner of each view of `old`
/// what it could read there on `new`.
pub(super) fn owners_access(
    connection: &mut dyn Connection,
    old: Oid,
    new: &Relation,
) -> Result<Vec<String>> {
    let new = catalog::oid(new);
    let sql = format!(
        "select distinct format('grant select %s on %s to %s',
             case when not has_table_privilege(relowner, {old}::oid, 'select') then format('(%I)', attname) end,
             {new}::regclass, relowner::regrole)
         from {READS}
         join pg_class on pg_class.oid = ev_class
         join pg_attribute on attrelid = {old} and attnum > 0 and not attisdropped
         where refobjid = {old}
           and has_column_privilege(relowner, attrelid, attnum, 'select')
           and not has_table_privilege(relowner, {new}, 'select')
           and attname in (select attname from pg_attribute where attrelid = {new})"
    );
    list(connection, &sql)
}

/// Another table's foreign key.
pub(super) struct ForeignKey {
    pub(super) table: Relation,
    /// As SQL.
    pub(super) name: String,
    pub(super) definition: String,
}

pub(super) fn foreign_keys(
    dialect: &Postgres,
    connection: &mut dyn Connection,
    target: Oid,
) -> Result<Vec<ForeignKey>> {
    let sql = format!(
        "select nspname, relname, quote_ident(conname), pg_get_constraintdef(pg_constraint.oid)
         from pg_constraint
         join pg_class on pg_class.oid = conrelid
         join pg_namespace on pg_namespace.oid = relnamespace
         where confrelid = {target} and conrelid <> confrelid and conparentid = 0
         order by conrelid"
    );
    let key = |[schema, table, name, definition]: [String; 4]| ForeignKey {
        table: relation(dialect, &schema, &table),
        name,
        definition,
    };
    Ok(texts(connection, &sql)?.into_iter().map(key).collect())
}
