//! The adapter's methods that change schemas and relations.

use super::catalog::{columns_of, schema_argument};
use super::done;
use crate::context::node::Context;
use crate::context::relation::RelationValue;
use crate::context::statements;
use crate::template::{self, Arguments, Fault, Value};
use crate::warehouse::Session;

/// The macros print their result, so it is an empty text.
fn send(session: &Session, sql: &str) -> Result<Value, Fault> {
    statements::send(session, sql, false, None)?;
    Ok(Value::from(""))
}

fn send_and_commit(session: &Session, sql: &str) -> Result<Value, Fault> {
    let printed = send(session, sql)?;
    done(session.commit()).and(Ok(printed))
}

pub(super) fn create_schema(
    _: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let (_, schema) = schema_argument("create_schema", arguments)?;
    send_and_commit(session, &session.dialect().create_schema(&schema))
}

pub(super) fn drop_schema(
    _: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let (_, schema) = schema_argument("drop_schema", arguments)?;
    send_and_commit(session, &session.dialect().drop_schema(&schema))
}

pub(super) fn drop_relation(
    _: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let [relation] = arguments.bind("drop_relation", ["relation"], 1)?;
    let relation = RelationValue::from_argument(relation)?.relation()?;
    let kind = session.relation_kind(&relation).map_err(template::raise)?;
    let statement = kind.map(|kind| session.dialect().drop_cascading(&relation, kind));
    send(session, &statement.unwrap_or_default())
}

/// It opens a transaction, so that readers never find the name empty between two renames.
pub(super) fn rename_relation(
    _: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let [from, to] = arguments.bind("rename_relation", ["from_relation", "to_relation"], 2)?;
    let from = RelationValue::from_argument(from)?.relation()?;
    let to = RelationValue::from_argument(to)?.relation()?;
    let kind = session.relation_kind(&from).map_err(template::raise)?;
    let kind =
        kind.ok_or_else(|| template::fault(format!("cannot rename {from}: it does not exist")))?;
    done(session.begin())?;
    send(session, &session.dialect().rename(&from, kind, &to.name))
}

/// It opens a transaction, so that the rows come back if what was to replace them fails.
pub(super) fn truncate_relation(
    _: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let [relation] = arguments.bind("truncate_relation", ["relation"], 1)?;
    let relation = RelationValue::from_argument(relation)?.relation()?;
    done(session.begin())?;
    send(session, &format!("delete from {relation} where true"))
}

pub(super) fn expand_target_column_types(
    _: &Context,
    session: &Session,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let names = ["from_relation", "to_relation"];
    let [from, to] = arguments.bind("expand_target_column_types", names, 2)?;
    let table = RelationValue::from_argument(to.clone())?.relation()?;
    let (dialect, wanted) = (session.dialect(), columns_of(session, from)?);
    for old in columns_of(session, to)? {
        let new = wanted.iter().find(|new| new.name == old.name);
        if let Some(wider) = new.and_then(|new| dialect.widen_column(&old, new)) {
            let widen = |table: &_| vec![dialect.retype_column(table, &wider)];
            statements::alter(session, &table, &widen)?;
        }
    }
    Ok(Value::from(()))
}
