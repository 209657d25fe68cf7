//! A model's query as it is when `incremental_window` covers a slice of time.

use super::{Analysis, Statement};
use crate::context::{Bindings, Renderer, TimeSpan};
use crate::manifest::NodeIndex;

/// A time that no model is likely to write, and how its literal starts in any time zone.
const START: &str = "1743-07-15T12:00:00Z";
const BOUND: &str = "1743-07-1";

impl Analysis {
    /// With a text that marks the literal at which the slice starts.
    pub(crate) fn sliced(&self, index: NodeIndex) -> Option<(Statement, &'static str)> {
        let (node, runtime) = (&self.manifest.nodes[index], &self.compiler.runtime);
        let start = START.parse().ok();
        let bindings = Bindings {
            is_incremental: Some(true),
            span: Some(TimeSpan { start, end: None }),
            ..self.compiler.bindings.clone()
        };
        let sql = runtime.pool.session(node.id.as_str(), |session| {
            session.rehearse();
            Renderer::for_execution(runtime, node, session, bindings).render_node()
        });
        Some((self.statement(index, &sql.ok()?).ok()?, BOUND))
    }
}
