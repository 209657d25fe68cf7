//! The comment that goes with each statement of a node.

use super::Renderer;
use crate::diagnostic::Result;
use crate::manifest::Kind;
use crate::template::{self, Value};

impl Renderer {
    /// Has the node's statements carry the project's `query-comment` from now on.
    pub(crate) fn comment_statements(&self) -> Result<()> {
        let context = &self.context;
        let comment = context.environment.query_comment.as_ref();
        let Some((comment, execution)) = comment.zip(context.execution()) else {
            return Ok(());
        };
        let (connection, node) = match context.node.kind {
            Kind::Operation | Kind::RunHook { .. } => ("master", Value::from(())),
            _ => (context.node.id.as_str(), self.node()),
        };
        // As the body of a macro, the template may `return`.
        let text = format!(
            "{{% macro comment(connection_name, node) %}}{}{{% endmacro %}}\
             {{{{ comment(*query_comment_arguments) }}}}",
            comment.template
        );
        let arguments = template::list([connection.into(), node]);
        self.define("query_comment_arguments", arguments);
        let text = self.render(&text)?;
        execution.session.set_comment(text.trim(), comment.append);
        Ok(())
    }
}
