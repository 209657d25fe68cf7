//! Tells whether a materialized view is still what its model says.

use serde_json::Value as Json;

use super::catalog::{self, list};
use super::dialect::Postgres;
use crate::diagnostic::Result;
use crate::warehouse::{Connection, Dialect, Relation};

/// The server keeps a query in its own words. So an empty twin is made, compared and taken back.
pub(super) fn matches(
    dialect: &Postgres,
    connection: &mut dyn Connection,
    view: &Relation,
    sql: &str,
    indexes: &[Json],
) -> Result<bool> {
    let twin = view.sibling(format!("weirline_twin_{}", uuid::Uuid::new_v4().simple()));
    connection.execute("savepoint weirline_twin")?;
    connection.execute(
        &(dialect.create_materialized_view_as(&twin, Default::default(), sql)? + " with no data"),
    )?;
    for entry in indexes {
        connection.execute(&dialect.create_index(&twin, entry)?)?;
    }
    let is_same = definition(connection, view)? == definition(connection, &twin)?;
    connection.execute("rollback to weirline_twin; release weirline_twin")?;
    Ok(is_same)
}

/// The query, and each index without its name.
fn definition(connection: &mut dyn Connection, view: &Relation) -> Result<Vec<String>> {
    let oid = catalog::oid(view);
    let sql = format!(
        "select pg_get_viewdef({oid})
         union all
         select indisunique || substring(pg_get_indexdef(indexrelid) from '^.*( USING .*)$')
         from pg_index where indrelid = {oid}
         order by 1"
    );
    list(connection, &sql)
}
