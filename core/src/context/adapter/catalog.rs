//! What the warehouse holds: its schemas, relations and columns.

use std::sync::Arc;

use super::text;
use crate::context::node::Context;
use crate::context::python;
use crate::context::relation::{RelationValue, kind_name};
use crate::template::{self, Arguments, Fault, Value};
use crate::warehouse::{Column, Schema, Session};

pub(super) fn get_relation(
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

pub(super) fn already_exists(
    context: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let [schema, name] = arguments.bind("already_exists", ["schema", "name"], 2)?;
    let target = context.base.foundation.target.clone().unwrap_or_default();
    let names = [target.get_attr("database").ok(), schema, name];
    let relation = RelationValue::named(&context.environment, names).relation()?;
    let kind = session.relation_kind(&relation).map_err(template::raise)?;
    Ok(kind.is_some().into())
}

/// None for a relation that does not exist, as in dbt.
pub(in crate::context) fn columns_of(
    session: &Session,
    relation: Option<Value>,
) -> Result<Vec<Column>, Fault> {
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

pub(in crate::context) fn column_list(context: &Context, columns: &[Column]) -> Value {
    template::list(
        columns
            .iter()
            .map(|column| python::column(column, context.environment.dialect())),
    )
}

pub(super) fn get_columns_in_relation(
    context: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let [relation] = arguments.bind("get_columns_in_relation", ["relation"], 1)?;
    Ok(column_list(context, &columns_of(session, relation)?))
}

pub(super) fn get_column_schema_from_query(
    context: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let [sql] = arguments.bind("get_column_schema_from_query", ["sql"], 1)?;
    let columns = session.query_columns(&text(sql));
    let leaves = |column: &Column| python::leaves(column, context.environment.dialect());
    let columns = columns.map_err(template::raise)?;
    let columns: Vec<Column> = columns.iter().flat_map(leaves).collect();
    Ok(column_list(context, &columns))
}

pub(super) fn get_missing_columns(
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

pub(super) fn list_schemas(
    _: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let [database] = arguments.bind("list_schemas", ["database"], 1)?;
    let names = schemas_of(session, database)?.into_iter();
    let rows = names.map(|name| [Value::from(name)].into());
    Ok(python::table_of(&["schema_name"], rows.collect()))
}

pub(super) fn first_column(_: &Context, _: &Arguments, table: Value) -> Result<Value, Fault> {
    let cells = table.try_iter()?.map(|row| row.get_item_by_index(0));
    Ok(template::list(cells.collect::<Result<Vec<_>, _>>()?))
}

/// The macro is given the database's information schema, and the method its name.
pub(super) fn check_schema_exists(
    _: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let [database, schema] = arguments.bind("check_schema_exists", ["database", "schema"], 2)?;
    let database = database.map(|it| match template::downcast::<RelationValue>(&it) {
        Some(_) => it.get_attr("database").unwrap_or_default(),
        None => it,
    });
    let exists = schemas_of(session, database)?.contains(&text(schema));
    let row = [Value::from(u8::from(exists))].into();
    Ok(python::table_of(&["count"], vec![row]))
}

pub(super) fn information_schema_and_name(
    context: &Context,
    args: &[Value],
) -> Result<Vec<Value>, Fault> {
    let [database, schema] =
        template::bind(args, "check_schema_exists", ["database", "schema"], 2)?;
    let named = RelationValue::named(&context.environment, [database, None, None]);
    Ok(vec![
        named.information_schema(None).into(),
        schema.unwrap_or_default(),
    ])
}

pub(super) fn is_counted(_: &Context, _: &Arguments, table: Value) -> Result<Value, Fault> {
    let count = table.get_item_by_index(0)?.get_item_by_index(0)?;
    Ok(count.is_true().into())
}

/// The one argument of `method`, a relation that stands for its schema.
pub(super) fn schema_argument(
    method: &str,
    arguments: &Arguments,
) -> Result<(Arc<RelationValue>, Schema), Fault> {
    let name = match method {
        "list_relations_without_caching" => "schema_relation",
        _ => "relation",
    };
    let [relation] = arguments.bind(method, [name], 1)?;
    let value = RelationValue::from_argument(relation)?;
    let schema = value
        .schema()
        .ok_or_else(|| template::fault(format!("{method}() needs a schema")))?;
    Ok((value, schema))
}

pub(super) fn list_relations(
    _: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let (_, schema) = schema_argument("list_relations_without_caching", arguments)?;
    let listed = session.with(|connection| session.dialect().list_relations(connection, &schema));
    let database = Value::from(schema.database.map(|it| it.name));
    let schema = Value::from(schema.name.name);
    let row = |(name, kind): (String, _)| {
        [
            database.clone(),
            name.into(),
            schema.clone(),
            kind_name(kind).into(),
        ]
        .into()
    };
    let rows = listed.map_err(template::raise)?.into_iter().map(row);
    let names = ["database", "name", "schema", "type"];
    Ok(python::table_of(&names, rows.collect()))
}

/// The relations that the rows of `list_relations` describe.
pub(super) fn listed_relations(
    _: &Context,
    arguments: &Arguments,
    table: Value,
) -> Result<Value, Fault> {
    let (schema, _) = schema_argument("list_relations_without_caching", arguments)?;
    let relation = |row: Value| {
        let [name, kind] = [1, 3].map(|column| text(row.get_item_by_index(column).ok()));
        RelationValue::clone(&schema).listed(name, kind).into()
    };
    Ok(template::list(table.try_iter()?.map(relation)))
}
