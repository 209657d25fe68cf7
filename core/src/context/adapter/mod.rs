//! `adapter`: what a template can ask of the warehouse.

mod catalog;
mod changes;
mod offline;
mod parameters;

use std::fmt;
use std::sync::{Arc, OnceLock};

use minijinja::State;
use minijinja::value::{Object, ObjectRepr};

use super::node::Context;
use super::{Environment, Invocation, project_config, python, statements};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::template::{self, Arguments, Fault, Value};
use crate::warehouse::Session;

pub(super) use catalog::{column_list, columns_of};

pub(super) struct Adapter {
    environment: Arc<Environment>,
    invocation: Arc<Invocation>,
    config: OnceLock<Value>,
}

type Placeholder = fn() -> Value;
type Action = fn(&Context, &Session, &Arguments) -> Result<Value, Fault>;
type Reading = fn(&Context, &Arguments, Value) -> Result<Value, Fault>;

/// A method that needs the warehouse, and what it gives while the project is parsed.
fn warehouse_method(name: &str) -> Option<(Action, Placeholder)> {
    let (none, no_items): (Placeholder, Placeholder) = (|| Value::from(()), || template::list([]));
    let no_rows: Placeholder = || statements::outcome(None, python::empty_table());
    Some(match name {
        "execute" => (statements::execute, no_rows),
        "add_query" => (parameters::add_query, no_rows),
        "commit" => (|_, session, _| done(session.commit()), none),
        "ensure_transaction" => (|_, session, _| done(session.begin()), none),
        "already_exists" => (catalog::already_exists, || false.into()),
        "get_relation" => (catalog::get_relation, none),
        "get_column_schema_from_query" => (catalog::get_column_schema_from_query, no_items),
        "get_missing_columns" => (catalog::get_missing_columns, no_items),
        "expand_target_column_types" => (changes::expand_target_column_types, none),
        _ => return None,
    })
}

/// A method that dbt carries out through the macro of the same name, which a project may replace.
struct MacroMethod {
    name: &'static str,
    /// The macro's `default__` form.
    action: Action,
    /// Makes the method's result of the macro's.
    reading: Reading,
    placeholder: Placeholder,
}

const fn change(name: &'static str, action: Action) -> MacroMethod {
    MacroMethod {
        name,
        action,
        reading: |_, _, _| Ok(Value::from(())),
        placeholder: || Value::from(()),
    }
}

const fn listing(name: &'static str, action: Action, reading: Reading) -> MacroMethod {
    MacroMethod {
        name,
        action,
        reading,
        placeholder: || template::list([]),
    }
}

static MACRO_METHODS: [MacroMethod; 9] = [
    change("create_schema", changes::create_schema),
    change("drop_schema", changes::drop_schema),
    change("drop_relation", changes::drop_relation),
    change("rename_relation", changes::rename_relation),
    change("truncate_relation", changes::truncate_relation),
    listing("list_schemas", catalog::list_schemas, catalog::first_column),
    listing(
        "list_relations_without_caching",
        catalog::list_relations,
        catalog::listed_relations,
    ),
    listing(
        "get_columns_in_relation",
        catalog::get_columns_in_relation,
        |_, _, columns| Ok(columns),
    ),
    MacroMethod {
        name: "check_schema_exists",
        action: catalog::check_schema_exists,
        reading: catalog::is_counted,
        placeholder: || false.into(),
    },
];

/// The built-in macros that stand behind the adapter's methods.
pub(super) fn default_macros() -> impl Iterator<Item = (String, Value)> {
    MACRO_METHODS.iter().map(|method| {
        let body = |state: &mut State, arguments: Arguments| {
            let context = Context::of(state)?;
            match context.execution() {
                Some(execution) => (method.action)(&context, &execution.session, &arguments),
                None => Ok((method.placeholder)()),
            }
        };
        let function = template::function(method.name, body);
        (format!("default__{}", method.name), function)
    })
}

fn macro_method(name: &str) -> Option<&'static MacroMethod> {
    MACRO_METHODS.iter().find(|method| method.name == name)
}

impl MacroMethod {
    fn call(&self, state: &mut State, context: &Context, args: &[Value]) -> Result<Value, Fault> {
        let Some(execution) = context.execution() else {
            return Ok((self.placeholder)());
        };
        let (arguments, environment) = (Arguments::new(args), &context.environment);
        let (macros, root) = (&environment.macros, &environment.foundation.project_name);
        let own = macros.override_of(root, self.name);
        let given = match own.and(macros.find(root, self.name)) {
            Some(entry) => entry
                .callable
                .call(state, &self.macro_arguments(context, args)?)?,
            None => (self.action)(context, &execution.session, &arguments)?,
        };
        (self.reading)(context, &arguments, given)
    }

    /// The macro takes what the method does, but for the database of a schema.
    fn macro_arguments(&self, context: &Context, args: &[Value]) -> Result<Vec<Value>, Fault> {
        match self.name {
            "check_schema_exists" => catalog::information_schema_and_name(context, args),
            _ => Ok(args.to_vec()),
        }
    }
}

impl Adapter {
    pub(super) fn value(environment: &Arc<Environment>, invocation: &Arc<Invocation>) -> Value {
        Value::from_object(Self {
            environment: Arc::clone(environment),
            invocation: Arc::clone(invocation),
            config: OnceLock::new(),
        })
    }

    fn config(&self) -> &Value {
        let make = || project_config::value(&self.environment, &self.invocation);
        self.config.get_or_init(make)
    }
}

impl fmt::Debug for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<adapter>")
    }
}

impl Object for Adapter {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = match key.as_str()? {
            "config" => return Some(self.config().clone()),
            "behavior" => return Some(offline::behavior(project_config::flags(&self.environment))),
            "Relation" => return Some(super::relation::class(&self.environment)),
            "Column" => return Some(python::column_class(self.environment.dialect())),
            method => method.to_owned(),
        };
        let is_known = name == "dispatch"
            || offline::method(&name).is_some()
            || warehouse_method(&name).is_some()
            || macro_method(&name).is_some();
        let body =
            move |state: &mut State, arguments: Arguments| call(state, &name, &arguments.packed());
        is_known.then(|| template::function("adapter method", body))
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State,
        method: &str,
        args: &[Value],
    ) -> Result<Value, Fault> {
        call(state, method, args)
    }
}

fn call(state: &mut State, name: &str, args: &[Value]) -> Result<Value, Fault> {
    let context = Context::of(state)?;
    if name == "dispatch" {
        return dispatch(&context, args);
    }
    if let Some(method) = offline::method(name) {
        return method(&context, &Arguments::new(args));
    }
    if let Some(method) = macro_method(name) {
        return method.call(state, &context, args);
    }
    match (warehouse_method(name), context.execution()) {
        (Some((act, _)), Some(it)) => act(&context, &it.session, &Arguments::new(args)),
        (Some((_, placeholder)), None) => Ok(placeholder()),
        // A node that is never run must not stop the project from loading.
        (None, None) => Ok(template::lenient(name)),
        (None, Some(_)) => {
            let message = format!("adapter.{name}() is not supported");
            let problem = Diagnostic::new(Code::Unsupported, message);
            Err(template::raise(problem.into()))
        }
    }
}

pub(super) fn text(value: Option<Value>) -> String {
    template::to_str(&value.unwrap_or_default())
}

fn done<T>(result: Result<T>) -> Result<Value, Fault> {
    result.map(|_| Value::from(())).map_err(template::raise)
}

fn dispatch(context: &Context, args: &[Value]) -> Result<Value, Fault> {
    let [name, namespace] = template::bind(args, "dispatch", ["macro_name", "macro_namespace"], 1)?;
    let name = name.as_ref().and_then(Value::as_str).unwrap_or_default();
    let namespace = namespace.as_ref().and_then(Value::as_str);
    let (environment, package) = (&context.environment, &context.base.package);
    if let Some(found) = environment.macros.dispatch(package, name, namespace) {
        return Ok(found.callable.clone());
    }
    let place = namespace.map(|namespace| format!(" for the package '{namespace}'"));
    let message = format!(
        "dispatch finds no macro '{name}'{}",
        place.unwrap_or_default()
    );
    let hint = match name.split_once('.') {
        Some((package, name)) => format!("write adapter.dispatch('{name}', '{package}')"),
        None => format!(
            "define {}__{name} or default__{name}",
            environment.dialect().name()
        ),
    };
    let problem = Diagnostic::new(Code::TemplateError, message);
    Err(template::raise(problem.with_hint(hint).into()))
}
