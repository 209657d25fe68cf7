//! SQL that templates send, and the results that they keep.

use std::fmt;
use std::sync::Arc;

use minijinja::State;
use minijinja::value::{Enumerator, Object};

use super::node::Context;
use super::python;
use crate::diagnostic::{Diagnostic, Error};
use crate::template::{self, Arguments, Fault, Value};
use crate::warehouse::{Relation, Session};

/// What the warehouse said of a statement. It prints as its message.
#[derive(Debug)]
struct Response {
    message: String,
    code: Value,
    rows_affected: Value,
}

impl Object for Response {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        match key.as_str()? {
            "_message" => Some(self.message.as_str().into()),
            "code" => Some(self.code.clone()),
            "rows_affected" => Some(self.rows_affected.clone()),
            _ => None,
        }
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Str(&["_message", "code", "rows_affected"])
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl template::Operand for Response {}

pub(super) fn response(message: String, rows_affected: Option<u64>) -> Value {
    template::operand(Response {
        message,
        code: Value::from(()),
        rows_affected: rows_affected.into(),
    })
}

/// The pair that `adapter.execute` gives.
pub(super) fn outcome(rows_affected: Option<u64>, table: Value) -> Value {
    template::tuple([response("OK".to_owned(), rows_affected), table])
}

pub(super) fn execute(
    _: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let [sql, auto_begin, fetch, limit] =
        arguments.bind("execute", ["sql", "auto_begin", "fetch", "limit"], 1)?;
    let [begins, fetches] = [auto_begin, fetch].map(|it| it.is_some_and(|it| it.is_true()));
    let limit = limit.and_then(|it| it.as_usize()).filter(|&rows| rows > 0);
    let sql = template::to_str(&sql.unwrap_or_default());
    let most_rows = fetches.then(|| limit.unwrap_or(usize::MAX));
    send(session, &sql, begins, most_rows)
}

/// It fetches no rows without `most_rows`.
pub(super) fn send(
    session: &Session,
    sql: &str,
    begins: bool,
    most_rows: Option<usize>,
) -> Result<Value, Fault> {
    if sql.trim().is_empty() {
        return Ok(outcome(None, python::empty_table()));
    }
    if begins {
        session.begin().map_err(template::raise)?;
    }
    session.expect_anything(sql);
    let Some(mut room) = most_rows else {
        return Ok(outcome(
            session.execute(sql).map_err(refused)?,
            python::empty_table(),
        ));
    };
    let mut fetched = session.fetch(sql).map_err(refused)?;
    for batch in &mut fetched.batches {
        *batch = batch.slice(0, room.min(batch.num_rows()));
        room -= batch.num_rows();
    }
    Ok(outcome(
        None,
        python::table(&fetched.schema, &fetched.batches)?,
    ))
}

/// Drops, adds or retypes columns in a transaction, and keeps the views of the table.
pub(super) fn alter(
    session: &Session,
    table: &Relation,
    statements: &dyn Fn(&Relation) -> Vec<String>,
) -> Result<(), Fault> {
    if statements(table).is_empty() {
        return Ok(());
    }
    session.begin().map_err(template::raise)?;
    session.alter(table, statements).map_err(refused)
}

/// The error is placed at the template's call.
fn refused(error: Error) -> Fault {
    template::raise(error.map(Diagnostic::quoting_its_sql))
}

pub(super) fn load_result(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let [name] = arguments.bind("load_result", ["name"], 1)?;
    let name = template::to_str(&name.unwrap_or_default());
    Ok(stored(&*Context::of(state)?, &name).into())
}

pub(super) fn stored(context: &Context, name: &str) -> Option<Value> {
    context.execution()?.results.lock().get(name).cloned()
}

pub(super) fn store_result(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let [name, response, table] =
        arguments.bind("store_result", ["name", "response", "agate_table"], 2)?;
    let name = template::to_str(&name.unwrap_or_default());
    store(
        &*Context::of(state)?,
        &name,
        response.unwrap_or_default(),
        table,
    )
}

pub(super) fn store_raw_result(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let names = ["name", "message", "code", "rows_affected", "agate_table"];
    let [name, message, code, rows_affected, table] =
        arguments.bind("store_raw_result", names, 1)?;
    let response = Response {
        message: template::to_str(&message.unwrap_or_default()),
        code: code.unwrap_or(Value::from(())),
        rows_affected: rows_affected.unwrap_or(Value::from(())),
    };
    let name = template::to_str(&name.unwrap_or_default());
    store(
        &*Context::of(state)?,
        &name,
        template::operand(response),
        table,
    )
}

pub(super) fn store(
    context: &Context,
    name: &str,
    response: Value,
    table: Option<Value>,
) -> Result<Value, Fault> {
    let table = table
        .filter(|table| !table.is_none())
        .unwrap_or_else(python::empty_table);
    let rows = table.get_attr("rows")?.try_iter()?;
    let data =
        template::list(rows.map(|row| template::tuple(row.try_iter().into_iter().flatten())));
    let result = [("response", response), ("data", data), ("table", table)];
    if let Some(execution) = context.execution() {
        let result = template::dict(result.map(|(key, value)| (key.into(), value)));
        execution.results.lock().insert(name.to_owned(), result);
    }
    Ok(Value::from(""))
}
