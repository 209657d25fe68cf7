//! `api.Relation`.

use std::fmt;
use std::sync::Arc;

use minijinja::State;
use minijinja::value::{Object, ObjectRepr};

use super::{PARTS, RelationValue, optional_text, quote, rename};
use crate::context::Environment;
use crate::template::{self, Arguments, Fault, Value};

const METHODS: [&str; 5] = [
    "create",
    "add_ephemeral_prefix",
    "get_default_quote_policy",
    "get_default_include_policy",
    "scd_args",
];

struct Class {
    /// With the project's quoting.
    blank: RelationValue,
    default_quoting: [bool; 3],
}

pub(in crate::context) fn class(environment: &Environment) -> Value {
    let quoting = environment.dialect().default_quoting();
    Value::from_object(Class {
        blank: RelationValue::blank(environment),
        default_quoting: [quoting.database, quoting.schema, quoting.identifier],
    })
}

/// The names of types, which relations have too.
pub(super) fn constant(name: &str) -> Option<Value> {
    Some(Value::from(match name {
        "Table" => "table",
        "View" => "view",
        "CTE" => "cte",
        "External" => "external",
        "MaterializedView" => "materialized_view",
        _ => return None,
    }))
}

pub(super) fn create(blank: RelationValue, arguments: &Arguments) -> RelationValue {
    let (positional, keywords) = (arguments.positional(), arguments.keywords());
    let keyword = |name: &str| keywords.iter().find(|(key, _)| key == name);
    let name = |at: usize| positional.get(at).or(keyword(PARTS[at]).map(|(_, it)| it));
    let kind = positional.get(3).and_then(optional_text);
    RelationValue { kind, ..blank }
        .with_parts([0, 1, 2].map(|at| name(at).cloned()), rename)
        .incorporate(keywords)
}

impl Class {
    fn call(&self, method: &str, arguments: &Arguments) -> Result<Value, Fault> {
        let by_default = || {
            let quoting = self.default_quoting.map(|quoted| Some(quoted.into()));
            self.blank.clone().with_parts(quoting, quote)
        };
        Ok(match method {
            "create" => create(self.blank.clone(), arguments).into(),
            "get_default_quote_policy" => by_default().by_part(|part| part.quoted.into()),
            "get_default_include_policy" => self.blank.by_part(|part| part.included.into()),
            "add_ephemeral_prefix" => {
                let [name] = arguments.bind(method, ["name"], 1)?;
                let name = template::to_str(&name.unwrap_or_default());
                format!("__dbt__cte__{name}").into()
            }
            "scd_args" => {
                let [key, updated_at] = arguments.bind(method, ["primary_key", "updated_at"], 2)?;
                let key = key.unwrap_or_default();
                let keys: Vec<Value> = match key.as_str() {
                    Some(_) => vec![key],
                    None => key.try_iter()?.collect(),
                };
                template::list(keys.into_iter().chain(updated_at))
            }
            _ => return Err(minijinja::ErrorKind::UnknownMethod.into()),
        })
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<class 'Relation'>")
    }
}

impl Object for Class {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = key.as_str()?;
        let Some(method) = METHODS.into_iter().find(|known| *known == name) else {
            return constant(name);
        };
        let class = Arc::clone(self);
        let call = move |_: &mut State, arguments| Class::call(&class, method, &arguments);
        Some(template::function(method, call))
    }

    fn call_method(
        self: &Arc<Self>,
        _: &mut State,
        method: &str,
        args: &[Value],
    ) -> Result<Value, Fault> {
        Class::call(self, method, &Arguments::new(args))
    }
}
