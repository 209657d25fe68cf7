//! Questions to PostgreSQL's catalog. `information_schema` is slower, and lacks materialized views.

use itertools::Itertools;

use super::dialect::{Postgres, literal, quoted};
use super::rows::TYPE_KEY;
use crate::diagnostic::Result;
use crate::warehouse::connection::texts;
use crate::warehouse::{Column, Connection, Relation, RelationKind, Schema, script};

/// The relation's OID, as SQL. It fails if there is no such relation.
pub(super) fn oid(relation: &Relation) -> String {
    format!("{}::regclass::oid", literal(&relation.to_string()))
}

pub(super) fn kind(relkind: &str) -> RelationKind {
    match relkind {
        "v" => RelationKind::View,
        "m" => RelationKind::MaterializedView,
        _ => RelationKind::Table,
    }
}

/// The one column of each row.
pub(super) fn list(connection: &mut dyn Connection, sql: &str) -> Result<Vec<String>> {
    Ok(texts(connection, sql)?
        .into_iter()
        .map(|[text]| text)
        .collect())
}

pub(super) fn schemas(connection: &mut dyn Connection) -> Result<Vec<String>> {
    list(connection, "select nspname from pg_namespace order by 1")
}

pub(super) fn in_schema(dialect: &Postgres, schema: &Schema) -> Result<String> {
    let name = literal(&dialect.schema_name(schema)?);
    Ok(format!(
        "relnamespace = (select oid from pg_namespace where nspname = {name})"
    ))
}

/// `to_regclass` reads a cache, which may not yet know of a table that was committed while this
/// transaction waited for a lock. So it serves only for temporary tables.
pub(super) fn is(dialect: &Postgres, relation: &Relation) -> Result<String> {
    let name = literal(&dialect.stored_name(&relation.name)?);
    Ok(match &relation.schema {
        Some(schema) => format!("{} and relname = {name}", in_schema(dialect, schema)?),
        None => format!("oid = to_regclass(quote_ident({name}))"),
    })
}

pub(super) fn relations(
    connection: &mut dyn Connection,
    condition: &str,
) -> Result<Vec<(String, RelationKind)>> {
    let sql = format!(
        "select relname, relkind from pg_class
         where relkind in ('r', 'p', 'f', 'v', 'm') and {condition}
         order by relname"
    );
    let rows = texts(connection, &sql)?.into_iter();
    Ok(rows.map(|[name, relkind]| (name, kind(&relkind))).collect())
}

pub(super) fn columns(connection: &mut dyn Connection, relation: &Relation) -> Result<Vec<Column>> {
    let sql = format!(
        "select attname, format_type(atttypid, atttypmod) from pg_attribute
         where attrelid = {} and attnum > 0 and not attisdropped
         order by attnum",
        oid(relation)
    );
    let rows = texts(connection, &sql)?.into_iter();
    Ok(rows
        .map(|[name, data_type]| Column { name, data_type })
        .collect())
}

pub(super) fn query_columns(connection: &mut dyn Connection, sql: &str) -> Result<Vec<Column>> {
    let schema = script::enclosed(sql, |query| {
        Ok(connection
            .query(&format!("select * from (\n{query}\n) as described limit 0"))?
            .schema())
    })?;
    if schema
        .fields()
        .iter()
        .any(|it| !it.metadata().contains_key(TYPE_KEY))
    {
        return view_columns(connection, sql);
    }
    let types = schema
        .fields()
        .iter()
        .filter_map(|field| field.metadata().get(TYPE_KEY));
    let types = types
        .map(|sizes| format!("format_type({sizes})"))
        .join(", ");
    let types = list(
        connection,
        &format!("select unnest(array[{types}]::text[])"),
    )?;
    let names = schema.fields().iter().map(|field| field.name().clone());
    Ok(names
        .zip(types)
        .map(|(name, data_type)| Column { name, data_type })
        .collect())
}

/// For a host's own connection, whose rows do not say their types.
fn view_columns(connection: &mut dyn Connection, sql: &str) -> Result<Vec<Column>> {
    let view = Relation {
        schema: None,
        name: quoted("weirline_described"),
    };
    script::enclosed(sql, |query| {
        connection.execute(&format!("create temporary view {view} as (\n{query}\n)"))
    })?;
    let found = columns(connection, &view)?;
    connection.execute(&format!("drop view {view}"))?;
    Ok(found)
}

/// The name of `grantee` in a row of `aclexplode`, as SQL.
pub(super) const GRANTEE: &str =
    "case grantee when 0 then 'public' else grantee::regrole::text end";

pub(super) fn grants(
    connection: &mut dyn Connection,
    relation: &Relation,
) -> Result<Vec<(String, String)>> {
    let sql = format!(
        "select lower(privilege_type), {GRANTEE}
         from pg_class, aclexplode(relacl)
         where oid = {} and grantor = relowner and grantee <> relowner
         order by 1, 2",
        oid(relation)
    );
    Ok(texts(connection, &sql)?
        .into_iter()
        .map(Into::into)
        .collect())
}
