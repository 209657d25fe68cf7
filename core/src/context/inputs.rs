//! The relation that stands for a node, once the bindings have had their say.

use serde_json::{Value as Json, json};

use super::node::{Context, Execution};
use super::relation::{RelationValue, Restriction};
use super::{Input, Window, ephemeral_name};
use crate::diagnostic::Result;
use crate::manifest::{Kind, Node, NodeIndex, Settings};
use crate::warehouse::Dialect;

/// A common table expression that a template has named, and that its SQL must be given.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Expression {
    Ephemeral(NodeIndex),
    Fixture { name: String, sql: String },
}

/// What `ref` or `source` gives for the node at `index`.
pub(super) fn read(
    context: &Context,
    execution: &Execution,
    index: NodeIndex,
    is_indirect: bool,
) -> Result<RelationValue> {
    let (environment, bindings) = (&context.environment, &execution.bindings);
    let node = &execution.runtime.manifest.nodes[index];
    let relation = match bindings.input(index, is_indirect)? {
        Some(fixture @ Input::Fixture { .. }) => return Ok(bound(context, execution, fixture)),
        Some(other) => bound(context, execution, other),
        None if node.is_ephemeral() => {
            execution.name(Expression::Ephemeral(index));
            RelationValue::cte(environment, ephemeral_name(node))
        }
        None => RelationValue::new(environment, &node.relation)
            .with_expression(source_expression(&**environment.dialect(), node)?),
    };
    let dialect = &**environment.dialect();
    let window = bindings.window.as_ref();
    let condition = window.and_then(|window| within(dialect, node, window));
    if condition.is_none() && !bindings.empty {
        return Ok(relation);
    }
    Ok(relation.restricted(Restriction {
        empty: bindings.empty,
        condition,
        aliased: dialect.capabilities().subquery_needs_alias,
    }))
}

pub(super) fn this(context: &Context) -> Result<RelationValue> {
    let (environment, node) = (&context.environment, &context.node);
    let execution = context.execution();
    let input = execution.and_then(|it| it.bindings.this.as_ref());
    if let Some((execution, input)) = execution.zip(input) {
        return Ok(bound(context, execution, input));
    }
    let expression = source_expression(&**environment.dialect(), node)?;
    Ok(RelationValue::new(environment, &node.relation).with_expression(expression))
}

fn bound(context: &Context, execution: &Execution, input: &Input) -> RelationValue {
    match input.clone() {
        Input::Relation(relation) => RelationValue::new(&context.environment, &relation),
        Input::Production {
            relation,
            expression,
        } => RelationValue::new(&context.environment, &relation).with_expression(expression),
        Input::Fixture { name, sql } => {
            let relation = RelationValue::cte(&context.environment, name.clone());
            execution.name(Expression::Fixture { name, sql });
            relation
        }
    }
}

/// What is read in place of a source's table, such as a file.
pub(crate) fn source_expression(dialect: &dyn Dialect, node: &Node) -> Result<Option<String>> {
    let Kind::Source(source) = &node.kind else {
        return Ok(None);
    };
    let location = &node.location;
    let names = [
        ("name", json!(&*node.name)),
        ("identifier", json!(location.alias)),
        ("schema", json!(location.schema)),
        ("database", json!(location.database)),
        ("tags", json!(node.tags)),
    ];
    let mut fields = Settings::from_iter(names.map(|(key, value)| (key.to_owned(), value)));
    fields.extend(source.source_meta.clone());
    let meta = node.config.get("meta").and_then(Json::as_object);
    let own = meta.into_iter().flatten().chain(node.config.entries());
    let own = own.filter(|(_, value)| !value.is_null());
    fields.extend(own.map(|(key, value)| (key.clone(), value.clone())));
    dialect.source_expression(&fields)
}

/// The condition that keeps the node's rows of one window, if it says when they happened.
fn within(dialect: &dyn Dialect, node: &Node, window: &Window) -> Option<String> {
    let name = node.config.text("event_time")?;
    let mut columns = node.properties.iter().flat_map(|it| &it.columns);
    let of_column = columns.find(|it| it.name == name).and_then(|it| it.quote);
    let of_source = match &node.kind {
        Kind::Source(source) => source.quoting.get("column").and_then(Json::as_bool),
        _ => None,
    };
    let column = dialect.identifier(name, of_column.or(of_source).unwrap_or(false));
    let is = |(sign, bound)| dialect.compare_time(&column.to_string(), sign, bound);
    Some(
        [(">=", window.start), ("<", window.end)]
            .map(is)
            .join(" and "),
    )
}
