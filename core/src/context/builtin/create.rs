//! The statements that make a table or a view from a query.

use minijinja::State;

use crate::context::node::Context;
use crate::context::relation::RelationValue;
use crate::template::{self, Arguments, Fault, Value};

pub(super) fn table(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let names = ["temporary", "relation", "sql", "language"];
    let [temporary, relation, sql, _] = arguments.bind("create_table_as", names, 3)?;
    let relation = RelationValue::from_argument(relation)?.relation()?;
    let temporary = temporary.is_some_and(|temporary| temporary.is_true());
    let context = Context::of(state)?;
    let statement =
        context
            .environment
            .dialect()
            .create_table_as(&relation, temporary, &query(sql));
    Ok(with_header(&context, statement))
}

pub(super) fn view(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let [relation, sql] = arguments.bind("create_view_as", ["relation", "sql"], 2)?;
    let relation = RelationValue::from_argument(relation)?.relation()?;
    let context = Context::of(state)?;
    let statement = context
        .environment
        .dialect()
        .create_view_as(&relation, &query(sql));
    Ok(with_header(&context, statement))
}

fn query(sql: Option<Value>) -> String {
    template::to_str(&sql.unwrap_or_default())
}

/// Macros put these statements one after another, so each ends with a semicolon.
fn with_header(context: &Context, statement: String) -> Value {
    match context.node.config.text("sql_header") {
        Some(header) => format!("{header}\n{statement};").into(),
        None => (statement + ";").into(),
    }
}
