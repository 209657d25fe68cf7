//! The adapter's methods that need no connection.

use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::value::{Object, ObjectRepr};

use super::text;
use crate::context::node::Context;
use crate::context::python;
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::HardDeletes;
use crate::template::{self, Arguments, Fault, Value};

type Method = fn(&Arc<Context>, &Arguments) -> Result<Value, Fault>;

pub(super) fn method(name: &str) -> Option<Method> {
    Some(match name {
        "type" => |context, _| Ok(context.environment.dialect().name().into()),
        "quote" => |context, arguments| {
            let [name] = arguments.bind("quote", ["identifier"], 1)?;
            Ok(context.environment.dialect().quote(&text(name)).into())
        },
        "quote_as_configured" => quote_as_configured,
        "quote_seed_column" => quote_seed_column,
        "escape_sql_string" => |_, arguments| {
            let [value] = arguments.bind("escape_sql_string", ["value"], 1)?;
            Ok(text(value).replace('\'', "''").into())
        },
        "convert_type" | "convert_agate_type" => convert_type,
        "standardize_grants_dict" => standardize_grants_dict,
        "valid_incremental_strategies" => |context, _| {
            let strategies = context.environment.dialect().capabilities().strategies;
            Ok(template::list(strategies.iter().copied().map(Value::from)))
        },
        "get_incremental_strategy_macro" => get_incremental_strategy_macro,
        "get_hard_deletes_behavior" => |context, _| hard_deletes(context),
        "get_seed_file_path" => |context, _| {
            let origin = &context.node.origin;
            let path = origin.package.folder.join(origin.file());
            Ok(path.display().to_string().into())
        },
        "external_root" => |context, _| {
            let target = context.base.foundation.target.clone().unwrap_or_default();
            let root = Some(target.get_attr("external_root")?).filter(Value::is_true);
            Ok(root.unwrap_or_else(|| ".".into()))
        },
        "warn_once" => |context, arguments| {
            let [message] = arguments.bind("warn_once", ["msg"], 1)?;
            let warning = Diagnostic::new(Code::TemplateError, text(message));
            context.base.invocation.warn(context.node.place(warning));
            Ok(Value::from(""))
        },
        // What a template creates or drops is noticed from its statements.
        "cache_added" | "cache_dropped" | "cache_renamed" | "verify_database" => {
            |_, _| Ok(Value::from(""))
        }
        "is_motherduck" | "is_ducklake" | "disable_transactions" => |_, _| Ok(false.into()),
        "has_capability" => has_capability,
        _ => return None,
    })
}

/// For the built-in macros, which must not know warehouses by name.
fn has_capability(context: &Arc<Context>, arguments: &Arguments) -> Result<Value, Fault> {
    let [name] = arguments.bind("has_capability", ["name"], 1)?;
    let capabilities = context.environment.dialect().capabilities();
    Ok(Value::from(match text(name).as_str() {
        "grants" => capabilities.grants,
        "comments" => capabilities.comments,
        "indexes" => capabilities.indexes,
        _ => false,
    }))
}

fn quote_as_configured(context: &Arc<Context>, arguments: &Arguments) -> Result<Value, Fault> {
    let [name, part] = arguments.bind("quote_as_configured", ["identifier", "quote_key"], 2)?;
    let environment = &context.environment;
    let quoted = match text(part).as_str() {
        "database" => environment.quoting.database,
        "schema" => environment.quoting.schema,
        "identifier" => environment.quoting.identifier,
        _ => false,
    };
    let name = environment.dialect().identifier(&text(name), quoted);
    Ok(name.to_string().into())
}

/// A header is the file's text, and must not become SQL even where quoting is off.
fn quote_seed_column(context: &Arc<Context>, arguments: &Arguments) -> Result<Value, Fault> {
    let [name, quotes] = arguments.bind("quote_seed_column", ["column", "quote_config"], 1)?;
    let name = text(name);
    let is_plain = name.chars().all(|it| it.is_alphanumeric() || it == '_');
    let by_default = context.environment.dialect().quotes_seed_columns();
    let quoted = !is_plain
        || quotes
            .filter(|it| !it.is_none())
            .map_or(by_default, |it| it.is_true());
    let name = context.environment.dialect().identifier(&name, quoted);
    Ok(name.to_string().into())
}

fn convert_type(context: &Arc<Context>, arguments: &Arguments) -> Result<Value, Fault> {
    let [table, index] = arguments.bind("convert_type", ["agate_table", "col_idx"], 2)?;
    let index = index.unwrap_or_default().as_usize();
    let inferred = index.and_then(|index| python::column_type(&table?, index));
    let inferred = inferred.ok_or_else(|| {
        template::fault("convert_type() takes a table and the position of one of its columns")
    })?;
    Ok(context.environment.dialect().seed_type(inferred).into())
}

fn standardize_grants_dict(_: &Arc<Context>, arguments: &Arguments) -> Result<Value, Fault> {
    let [table] = arguments.bind("standardize_grants_dict", ["grants_table"], 1)?;
    let mut grantees: IndexMap<String, Vec<Value>> = IndexMap::new();
    for row in table.unwrap_or_default().try_iter()? {
        let privilege = template::to_str(&row.get_attr("privilege_type")?);
        let holders = grantees.entry(privilege).or_default();
        holders.push(row.get_attr("grantee")?);
    }
    let entry = |(privilege, holders): (String, _)| (privilege.into(), template::list(holders));
    Ok(template::dict(grantees.into_iter().map(entry)))
}

fn get_incremental_strategy_macro(
    context: &Arc<Context>,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let names = ["model_context", "strategy"];
    let [_, strategy] = arguments.bind("get_incremental_strategy_macro", names, 2)?;
    let strategy = strategy.as_ref().and_then(Value::as_str);
    let strategy = strategy.unwrap_or("default");
    let name = format!("get_incremental_{}_sql", strategy.replace('+', "_"));
    context.lookup(&name).ok_or_else(|| {
        let message = format!("there is no incremental_strategy '{strategy}'");
        let problem = Diagnostic::new(Code::Unsupported, message);
        template::raise(problem.with_hint(format!("define the macro {name}")).into())
    })
}

fn hard_deletes(context: &Context) -> Result<Value, Fault> {
    Ok(Value::from(
        match context.node.config.snapshot().hard_deletes {
            HardDeletes::Ignore => "ignore",
            HardDeletes::Invalidate => "invalidate",
            HardDeletes::NewRecord => "new_record",
        },
    ))
}

/// `adapter.behavior`: each of the project's `flags`, off unless it is set.
pub(super) fn behavior(flags: Value) -> Value {
    Value::from_object(Behavior(flags))
}

#[derive(Debug)]
struct Behavior(Value);

impl Object for Behavior {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let is_on = self.0.get_item(key).is_ok_and(|flag| flag.is_true());
        Some(Value::from_object(Flag(is_on)))
    }
}

#[derive(Debug)]
struct Flag(bool);

impl Object for Flag {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        matches!(key.as_str()?, "no_warn" | "setting").then(|| self.0.into())
    }

    fn is_true(self: &Arc<Self>) -> bool {
        self.0
    }
}
