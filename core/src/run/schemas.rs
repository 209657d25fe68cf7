//! Creates a run's schemas before any node starts, since two nodes that tried at once would collide.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::compile::Compiler;
use crate::context::{Bindings, Renderer};
use crate::diagnostic::Result;
use crate::manifest::Node;
use crate::plan::{self, overrides::Part};
use crate::warehouse::{Schema, Session};

pub(super) fn create_missing(compiler: &Compiler, store_failures: bool) -> Result<()> {
    let runtime = &compiler.runtime;
    if runtime.selected.is_empty() {
        return Ok(());
    }
    let nodes = runtime
        .selected
        .iter()
        .map(|&index| &runtime.manifest.nodes[index]);
    let built = nodes.filter(|it| it.has_relation() || plan::stores_failures(it, store_failures));
    let schemas: IndexMap<&Schema, &Arc<Node>> = built
        .filter_map(|node| Some((node.relation.schema.as_ref()?, node)))
        .collect();
    runtime.pool.session("", |session| {
        // A warehouse that cannot be reached is one error, not one for each node.
        session.with(|_| Ok(()))?;
        for (schema, node) in schemas {
            if session.schema_exists(schema)? {
                continue;
            }
            let created = create(compiler, session, schema, node);
            // Another process may have made it meanwhile.
            if created.is_err() && !session.schema_exists(schema).unwrap_or(false) {
                return created;
            }
        }
        Ok(())
    })
}

/// `node` is any that will be built in the schema.
fn create(
    compiler: &Compiler,
    session: &Arc<Session>,
    schema: &Schema,
    node: &Arc<Node>,
) -> Result<()> {
    let (runtime, manifest) = (&compiler.runtime, &compiler.runtime.manifest);
    let Some(name) = Part::SCHEMA.replaced(&manifest.root.name, &manifest.macros) else {
        return session
            .execute(&session.dialect().create_schema(schema))
            .map(drop);
    };
    let renderer = Renderer::for_execution(runtime, node, session, Bindings::default());
    renderer.render(&format!("{{% do {name}(this.without_identifier()) %}}"))?;
    session.commit()
}
