//! Creates a run's schemas before any node starts, since two nodes that tried at once would collide.

use indexmap::IndexSet;

use crate::context::Runtime;
use crate::diagnostic::Result;
use crate::warehouse::{Schema, Session};

pub(super) fn create_missing(runtime: &Runtime) -> Result<()> {
    if runtime.selected.is_empty() {
        return Ok(());
    }
    let nodes = runtime
        .selected
        .iter()
        .map(|&index| &runtime.manifest.nodes[index]);
    let built = nodes.filter(|node| node.has_relation());
    let schemas: IndexSet<&Schema> = built
        .filter_map(|node| node.relation.schema.as_ref())
        .collect();
    runtime.pool.session("", |session| {
        // A warehouse that cannot be reached is one error, not one for each node.
        session.with(|_| Ok(()))?;
        schemas
            .iter()
            .try_for_each(|schema| create_if_missing(session, schema))
    })
}

/// Looks first, because creating needs a privilege even where the schema exists.
fn create_if_missing(session: &Session, schema: &Schema) -> Result<()> {
    let dialect = session.dialect();
    let existing =
        session.with(|connection| dialect.list_schemas(connection, schema.database.as_ref()))?;
    let wanted = dialect.fold(&schema.name);
    if existing
        .iter()
        .all(|name| dialect.fold(&dialect.identifier(name, true)) != wanted)
    {
        session.execute(&dialect.create_schema(schema))?;
    }
    Ok(())
}
