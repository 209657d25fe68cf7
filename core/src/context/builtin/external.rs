//! The files of `external` models, as a later call finds them.

use std::sync::Arc;

use indexmap::IndexSet;
use minijinja::State;
use serde_json::Value as Json;

use crate::context::node::{Context, Execution};
use crate::context::{Bindings, Renderer};
use crate::diagnostic::Result;
use crate::manifest::{Materialization, Node, Settings};
use crate::template::{self, Arguments, Fault, Value};
use crate::warehouse::RelationKind;

/// Makes the views of the external models that the selection reads and does not build. A database
/// in memory has none of them when it starts.
pub(super) fn register_upstream(state: &mut State, _: Arguments) -> Result<Value, Fault> {
    let context = Context::of(state)?;
    if let Some(execution) = context.execution() {
        let (manifest, selected) = (&execution.runtime.manifest, &execution.runtime.selected);
        let parents = selected.iter().flat_map(|&it| &manifest.parents[it]);
        let parents: IndexSet<_> = parents.collect();
        let upstream = parents.into_iter().filter(|&parent| {
            manifest.nodes[*parent].config.materialized() == Materialization::External
                && !selected.contains(parent)
        });
        for &parent in upstream {
            register(execution, &manifest.nodes[parent]).map_err(template::raise)?;
        }
    }
    Ok(Value::from(""))
}

fn register(execution: &Execution, node: &Arc<Node>) -> Result<()> {
    let (session, view) = (&execution.session, &node.relation);
    let dialect = session.dialect();
    let renderer = Renderer::for_execution(&execution.runtime, node, session, Bindings::default());
    let config = renderer.external_config()?;
    let query = session.with(|connection| dialect.read_external(connection, view, &config))?;
    session.begin()?;
    if let Some(schema) = &view.schema {
        session.execute(&dialect.create_schema(schema))?;
    }
    if session.relation_kind(view)? == Some(RelationKind::View) {
        session.execute(&dialect.drop(view, RelationKind::View))?;
    }
    session.execute(&dialect.create_view_as(view, &query))?;
    session.commit()?;
    session.pool().record(view, RelationKind::View);
    Ok(())
}

impl Renderer {
    /// The node's config, with the templates rendered that say where and how it is written.
    pub(crate) fn external_config(&self) -> Result<Settings> {
        let mut config = self.context.node.config.explicit_values().clone();
        for (key, value) in &mut config {
            match (key.as_str(), value) {
                ("location" | "format" | "delimiter", value) => self.render_setting(value)?,
                ("options", Json::Object(options)) => options
                    .values_mut()
                    .try_for_each(|value| self.render_setting(value))?,
                _ => {}
            }
        }
        Ok(config)
    }

    fn render_setting(&self, value: &mut Json) -> Result<()> {
        if let Json::String(text) = value
            && text.contains('{')
        {
            *text = self.render(text)?;
        }
        Ok(())
    }
}
