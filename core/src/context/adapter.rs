//! `adapter`: what a template can ask of the warehouse.

use std::sync::Arc;

use minijinja::State;
use minijinja::value::{Object, ObjectRepr};

use super::node::Context;
use super::relation::RelationValue;
use super::{python, statements};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::template::{self, Arguments, Fault, Value};
use crate::warehouse::{Column, Schema, Session};

#[derive(Debug)]
pub(super) struct Adapter;

type Placeholder = fn() -> Value;

/// A method that needs the warehouse, and what it gives while the project is parsed.
type Method = (
    fn(&Context, &Session, &Arguments) -> Result<Value, Fault>,
    Placeholder,
);

fn warehouse_method(name: &str) -> Option<Method> {
    let (none, no_items): (Placeholder, Placeholder) = (|| Value::from(()), || template::list([]));
    Some(match name {
        "execute" => (statements::execute, || {
            statements::outcome(None, python::empty_table())
        }),
        "commit" => (|_, session, _| done(session.commit()), none),
        "get_relation" => (get_relation, none),
        "get_columns_in_relation" => (get_columns_in_relation, no_items),
        "get_column_schema_from_query" => (get_column_schema_from_query, no_items),
        "get_missing_columns" => (get_missing_columns, no_items),
        "list_schemas" => (list_schemas, no_items),
        "list_relations_without_caching" => (list_relations, no_items),
        "check_schema_exists" => (check_schema_exists, || false.into()),
        "create_schema" => (create_schema, none),
        "drop_schema" => (drop_schema, none),
        "drop_relation" => (drop_relation, none),
        "rename_relation" => (rename_relation, none),
        "truncate_relation" => (truncate_relation, none),
        _ => return None,
    })
}

impl Object for Adapter {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = key.as_str()?.to_owned();
        let known =
            matches!(&*name, "dispatch" | "quote" | "type") || warehouse_method(&name).is_some();
        known.then(|| {
            template::function("adapter method", move |state, arguments| {
                call(state, &name, &arguments)
            })
        })
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State,
        method: &str,
        args: &[Value],
    ) -> Result<Value, Fault> {
        call(state, method, &Arguments::new(args))
    }
}

fn call(state: &State, method: &str, arguments: &Arguments) -> Result<Value, Fault> {
    let context = Context::of(state)?;
    let dialect = context.environment.dialect();
    match (method, warehouse_method(method), context.execution()) {
        ("dispatch", ..) => dispatch(&context, arguments),
        ("type", ..) => Ok(dialect.name().into()),
        ("quote", ..) => {
            let [name] = arguments.bind("quote", ["identifier"], 1)?;
            Ok(dialect.quote(&text(name)).into())
        }
        (_, Some((run, _)), Some(execution)) => run(&context, &execution.session, arguments),
        (_, Some((_, placeholder)), None) => Ok(placeholder()),
        // A node that is never run must not stop the project from loading.
        (_, None, None) => Ok(template::lenient(method)),
        (_, None, Some(_)) => {
            let problem = Diagnostic::new(
                Code::Unsupported,
                format!("adapter.{method}() is not supported"),
            );
            Err(template::raise(problem.into()))
        }
    }
}

fn text(value: Option<Value>) -> String {
    template::to_str(&value.unwrap_or_default())
}

fn done<T>(result: Result<T>) -> Result<Value, Fault> {
    result.map(|_| Value::from(())).map_err(template::raise)
}

fn dispatch(context: &Context, arguments: &Arguments) -> Result<Value, Fault> {
    let [name, namespace] = arguments.bind("dispatch", ["macro_name", "macro_namespace"], 1)?;
    let name = text(name);
    let namespace = namespace.as_ref().and_then(Value::as_str);
    if let Some(found) =
        context
            .environment
            .macros
            .dispatch(context.node.package(), &name, namespace)
    {
        return Ok(context.use_macro(found));
    }
    let adapter = context.environment.dialect().name();
    let place = namespace
        .map(|namespace| format!(" for the package '{namespace}'"))
        .unwrap_or_default();
    let problem = Diagnostic::new(
        Code::TemplateError,
        format!("dispatch finds no macro '{name}'{place}"),
    );
    Err(template::raise(
        problem
            .with_hint(format!("define {adapter}__{name} or default__{name}"))
            .into(),
    ))
}

fn get_relation(
    context: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let names = arguments.bind("get_relation", ["database", "schema", "identifier"], 3)?;
    let value = RelationValue::named(&context.environment, names);
    let Ok(relation) = value.relation() else {
        return Ok(Value::from(()));
    };
    let kind = session.relation_kind(&relation).map_err(template::raise)?;
    Ok(kind.map_or(Value::from(()), |kind| value.with_kind(kind).into()))
}

/// None for a relation that does not exist, as in dbt.
fn columns_of(session: &Session, relation: Option<Value>) -> Result<Vec<Column>, Fault> {
    let value = RelationValue::from_argument(relation)?;
    let relation = value.relation()?;
    if value.is_cte()
        || session
            .relation_kind(&relation)
            .map_err(template::raise)?
            .is_none()
    {
        return Ok(Vec::new());
    }
    session.columns(&relation).map_err(template::raise)
}

pub(super) fn column_list(context: &Context, columns: &[Column]) -> Value {
    template::list(
        columns
            .iter()
            .map(|column| python::column(column, context.environment.dialect())),
    )
}

fn get_columns_in_relation(
    context: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let [relation] = arguments.bind("get_columns_in_relation", ["relation"], 1)?;
    Ok(column_list(context, &columns_of(session, relation)?))
}

fn get_column_schema_from_query(
    context: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let [sql] = arguments.bind("get_column_schema_from_query", ["sql"], 1)?;
    let columns =
        session.with(|connection| session.dialect().query_columns(connection, &text(sql)));
    Ok(column_list(context, &columns.map_err(template::raise)?))
}

fn get_missing_columns(
    context: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let [from, to] = arguments.bind("get_missing_columns", ["from_relation", "to_relation"], 2)?;
    let (mut missing, present) = (columns_of(session, from)?, columns_of(session, to)?);
    missing.retain(|column| present.iter().all(|other| other.name != column.name));
    Ok(column_list(context, &missing))
}

fn schemas_of(session: &Session, database: Option<Value>) -> Result<Vec<String>, Fault> {
    let dialect = session.dialect();
    let name = database.as_ref().and_then(Value::as_str);
    let database =
        name.map(|name| dialect.identifier(name.trim_matches(dialect.quote_character()), true));
    session
        .with(|connection| dialect.list_schemas(connection, database.as_ref()))
        .map_err(template::raise)
}

fn list_schemas(_: &Context, session: &Session, arguments: &Arguments) -> Result<Value, Fault> {
    let [database] = arguments.bind("list_schemas", ["database"], 1)?;
    Ok(template::list(
        schemas_of(session, database)?.into_iter().map(Value::from),
    ))
}

fn check_schema_exists(
    _: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let [database, schema] = arguments.bind("check_schema_exists", ["database", "schema"], 2)?;
    Ok(schemas_of(session, database)?
        .contains(&text(schema))
        .into())
}

fn schema_argument(
    method: &str,
    arguments: &Arguments,
) -> Result<(Arc<RelationValue>, Schema), Fault> {
    let [relation] = arguments.bind(method, ["relation"], 1)?;
    let value = RelationValue::from_argument(relation)?;
    let schema = value
        .schema()
        .ok_or_else(|| template::fault(format!("{method}() needs a schema")))?;
    Ok((value, schema))
}

fn list_relations(_: &Context, session: &Session, arguments: &Arguments) -> Result<Value, Fault> {
    let (value, schema) = schema_argument("list_relations_without_caching", arguments)?;
    let listed = session.with(|connection| session.dialect().list_relations(connection, &schema));
    let relation = |(name, kind)| {
        RelationValue::clone(&value)
            .with_identifier(name)
            .with_kind(kind)
            .into()
    };
    Ok(template::list(
        listed.map_err(template::raise)?.into_iter().map(relation),
    ))
}

fn send(session: &Session, sql: &str) -> Result<Value, Fault> {
    session.expect_anything(sql);
    done(session.execute(sql))
}

fn create_schema(_: &Context, session: &Session, arguments: &Arguments) -> Result<Value, Fault> {
    let (_, schema) = schema_argument("create_schema", arguments)?;
    send(session, &session.dialect().create_schema(&schema))?;
    done(session.commit())
}

fn drop_schema(_: &Context, session: &Session, arguments: &Arguments) -> Result<Value, Fault> {
    let (_, schema) = schema_argument("drop_schema", arguments)?;
    send(session, &session.dialect().drop_schema(&schema))?;
    done(session.commit())
}

fn drop_relation(_: &Context, session: &Session, arguments: &Arguments) -> Result<Value, Fault> {
    let [relation] = arguments.bind("drop_relation", ["relation"], 1)?;
    let relation = RelationValue::from_argument(relation)?.relation()?;
    match session.relation_kind(&relation).map_err(template::raise)? {
        Some(kind) => send(session, &session.dialect().drop(&relation, kind)),
        None => Ok(Value::from(())),
    }
}

fn rename_relation(_: &Context, session: &Session, arguments: &Arguments) -> Result<Value, Fault> {
    let [from, to] = arguments.bind("rename_relation", ["from_relation", "to_relation"], 2)?;
    let from = RelationValue::from_argument(from)?.relation()?;
    let to = RelationValue::from_argument(to)?.relation()?;
    let kind = session.relation_kind(&from).map_err(template::raise)?;
    let kind =
        kind.ok_or_else(|| template::fault(format!("cannot rename {from}: it does not exist")))?;
    send(session, &session.dialect().rename(&from, kind, &to.name))
}

fn truncate_relation(
    _: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let [relation] = arguments.bind("truncate_relation", ["relation"], 1)?;
    send(
        session,
        &format!("delete from {}", RelationValue::from_argument(relation)?),
    )
}
