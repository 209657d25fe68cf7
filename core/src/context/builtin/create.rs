//! The statements that make a table or a view from a query.

use minijinja::State;

use crate::context::node::{Context, Execution};
use crate::context::relation::RelationValue;
use crate::diagnostic::{Code, Diagnostic};
use crate::template::{self, Arguments, Fault, Value};
use crate::warehouse::{Relation, RelationKind, TableOptions};

pub(super) fn table(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let names = ["temporary", "relation", "sql", "language"];
    let [temporary, relation, sql, _] = arguments.bind("create_table_as", names, 3)?;
    let relation = RelationValue::from_argument(relation)?.relation()?;
    let temporary = temporary.is_some_and(|temporary| temporary.is_true());
    let context = Context::of(state)?;
    let dialect = context.environment.dialect();
    if !temporary {
        refuse_lost_constraints(&context)?;
    }
    let (options, sql) = (
        options(&context, &relation, RelationKind::Table)?,
        query(sql),
    );
    let options = TableOptions {
        temporary,
        ..options
    };
    let preamble = dialect.preamble(
        &context.node.relation,
        context.node.config.explicit_values(),
        &sql,
    );
    let statement = dialect
        .create_table_with(&relation, options, &sql)
        .map_err(template::raise)?;
    let script = preamble.map_err(template::raise)? + &with_header(&context, statement);
    Ok(script.into())
}

pub(super) fn options<'a>(
    context: &'a Context,
    relation: &Relation,
    kind: RelationKind,
) -> Result<TableOptions<'a>, Fault> {
    let config = context.node.config.explicit_values();
    match context.execution() {
        Some(execution) => execution
            .session
            .options_for((relation, kind), config)
            .map_err(template::raise),
        None => Ok(TableOptions {
            config: Some(config),
            ..TableOptions::default()
        }),
    }
}

pub(super) fn view(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let [relation, sql] = arguments.bind("create_view_as", ["relation", "sql"], 2)?;
    let relation = RelationValue::from_argument(relation)?.relation()?;
    let context = Context::of(state)?;
    let options = options(&context, &relation, RelationKind::View)?;
    let statement = context
        .environment
        .dialect()
        .create_view_with(&relation, options, &query(sql));
    Ok(with_header(&context, statement.map_err(template::raise)?).into())
}

/// The engine's own way of building a table writes a contract's constraints, and this does not.
fn refuse_lost_constraints(context: &Context) -> Result<(), Fault> {
    let node = &context.node;
    let is_constrained = node.properties.as_ref().is_some_and(|properties| {
        let mut columns = properties.columns.iter();
        !properties.constraints.is_empty() || columns.any(|it| !it.constraints.is_empty())
    });
    let in_own_materialization = |it: &Execution| it.materializer.lock().is_some();
    if !(is_constrained
        && node.config.enforces_contract()
        && context.execution().is_some_and(in_own_materialization))
    {
        return Ok(());
    }
    let message = "create_table_as() cannot write a contract's constraints for the project's own materialization";
    let hint = "have the materialization call dbt.materialization_table_default()";
    let problem = Diagnostic::new(Code::Unsupported, message).with_hint(hint);
    Err(template::raise(problem.into()))
}

fn query(sql: Option<Value>) -> String {
    template::to_str(&sql.unwrap_or_default())
}

/// Macros put these statements one after another, so each ends with a semicolon.
fn with_header(context: &Context, statement: String) -> String {
    match context.node.config.text("sql_header") {
        Some(header) => format!("{header}\n{statement};"),
        None => statement + ";",
    }
}
