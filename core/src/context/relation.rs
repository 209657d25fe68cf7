//! `Relation`: the name of a table or view, as templates see it.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use minijinja::State;
use minijinja::value::{Enumerator, Object, ValueKind};

use super::Environment;
use crate::template::{self, Arguments, Fault, Operand, Value};
use crate::warehouse::{Identifier, Relation, RelationKind, Schema};

const PARTS: [&str; 3] = ["database", "schema", "identifier"];

#[derive(Debug, Clone, PartialEq)]
pub(super) struct RelationValue {
    /// In the order of `PARTS`.
    parts: [Part; 3],
    /// dbt's `type`, which is open-ended: `table`, `view`, `cte`, `external` and more.
    kind: Option<String>,
    quote: char,
    /// Follows the name unquoted: the view of an information schema.
    suffix: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
struct Part {
    name: Option<String>,
    quoted: bool,
    included: bool,
}

impl RelationValue {
    fn blank(environment: &Environment) -> Self {
        let quoting = environment.quoting;
        let part = |quoted| Part {
            name: None,
            quoted,
            included: true,
        };
        Self {
            parts: [quoting.database, quoting.schema, quoting.identifier].map(part),
            kind: None,
            quote: environment.dialect().quote_character(),
            suffix: None,
        }
    }

    pub(super) fn new(environment: &Environment, relation: &Relation) -> Self {
        let schema = relation.schema.as_ref();
        let names = [
            schema.and_then(|it| it.database.as_ref()),
            schema.map(|it| &it.name),
            Some(&relation.name),
        ];
        let mut value = Self::blank(environment);
        for (part, identifier) in value.parts.iter_mut().zip(names) {
            if let Some(identifier) = identifier {
                part.name = Some(identifier.name.clone());
                part.quoted = identifier.quote.is_some();
            }
        }
        value
    }

    /// With the project's quoting.
    pub(super) fn named(environment: &Environment, names: [Option<Value>; 3]) -> Self {
        let mut value = Self::blank(environment);
        for (part, name) in value.parts.iter_mut().zip(names) {
            part.name = name.as_ref().and_then(optional_text);
        }
        value
    }

    pub(super) fn cte(environment: &Environment, name: String) -> Self {
        let mut value = Self::blank(environment);
        value.parts[2] = Part {
            name: Some(name),
            quoted: false,
            included: true,
        };
        value.kind = Some("cte".to_owned());
        value
    }

    pub(super) fn with_kind(mut self, kind: RelationKind) -> Self {
        let name = match kind {
            RelationKind::Table => "table",
            RelationKind::View => "view",
            RelationKind::MaterializedView => "materialized_view",
        };
        self.kind = Some(name.to_owned());
        self
    }

    pub(super) fn with_identifier(mut self, name: String) -> Self {
        self.parts[2].name = Some(name);
        self
    }

    pub(super) fn from_argument(value: Option<Value>) -> Result<Arc<Self>, Fault> {
        let value = value.unwrap_or_default();
        template::downcast(&value).ok_or_else(|| {
            template::fault(format!(
                "expected a Relation, and got {}",
                template::repr(&value)
            ))
        })
    }

    fn identifier(&self, position: usize) -> Option<Identifier> {
        let part = &self.parts[position];
        Some(Identifier {
            name: part.name.clone()?,
            quote: part.quoted.then_some(self.quote),
        })
    }

    pub(super) fn schema(&self) -> Option<Schema> {
        Some(Schema {
            database: self.identifier(0),
            name: self.identifier(1)?,
        })
    }

    /// The whole name, whatever `include` has hidden.
    pub(super) fn relation(&self) -> Result<Relation, Fault> {
        let name = self
            .identifier(2)
            .ok_or_else(|| template::fault(format!("{self} names no table")))?;
        Ok(Relation {
            schema: self.schema(),
            name,
        })
    }

    pub(super) fn is_cte(&self) -> bool {
        self.kind.as_deref() == Some("cte")
    }

    /// Changes each part that `given` has a value for.
    fn with_parts(mut self, given: [Option<Value>; 3], change: impl Fn(&mut Part, &Value)) -> Self {
        for (part, value) in self.parts.iter_mut().zip(given) {
            if let Some(value) = value {
                change(part, &value);
            }
        }
        self
    }

    /// Takes the keywords of `incorporate` and `api.Relation.create`.
    fn incorporate(mut self, keywords: &[(String, Value)]) -> Self {
        for (key, value) in keywords {
            let by_part = || {
                PARTS.map(|part| {
                    value
                        .get_attr(part)
                        .ok()
                        .filter(|it| !template::is_undefined(it))
                })
            };
            self = match key.as_str() {
                "path" => self.with_parts(by_part(), rename),
                "quote_policy" => self.with_parts(by_part(), quote),
                "include_policy" => self.with_parts(by_part(), include),
                "type" => Self {
                    kind: optional_text(value),
                    ..self
                },
                _ => self,
            };
        }
        self
    }

    fn information_schema(mut self, view: Option<&Value>) -> Self {
        self.parts[1].name = None;
        self.parts[2] = Part {
            name: Some("INFORMATION_SCHEMA".to_owned()),
            quoted: false,
            included: true,
        };
        Self {
            suffix: view.and_then(optional_text),
            kind: Some("view".to_owned()),
            ..self
        }
    }

    fn by_part(&self, read: impl Fn(&Part) -> Value) -> Value {
        template::dict(
            PARTS
                .iter()
                .zip(&self.parts)
                .map(|(name, part)| (Value::from(*name), read(part))),
        )
    }
}

fn optional_text(value: &Value) -> Option<String> {
    (!matches!(value.kind(), ValueKind::None | ValueKind::Undefined))
        .then(|| template::to_str(value))
}

fn rename(part: &mut Part, name: &Value) {
    part.name = optional_text(name);
}

fn quote(part: &mut Part, quoted: &Value) {
    part.quoted = if quoted.is_none() {
        part.quoted
    } else {
        quoted.is_true()
    };
}

fn include(part: &mut Part, included: &Value) {
    part.included = if included.is_none() {
        part.included
    } else {
        included.is_true()
    };
}

impl From<RelationValue> for Value {
    fn from(relation: RelationValue) -> Self {
        template::operand(relation)
    }
}

impl fmt::Display for RelationValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = (0..3).filter(|&position| self.parts[position].included);
        let mut separator = "";
        for identifier in shown.filter_map(|position| self.identifier(position)) {
            write!(f, "{separator}{identifier}")?;
            separator = ".";
        }
        self.suffix
            .iter()
            .try_for_each(|suffix| write!(f, ".{suffix}"))
    }
}

impl Object for RelationValue {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = |position: usize| Value::from(self.parts[position].name.clone());
        Some(match key.as_str()? {
            "database" => name(0),
            "schema" => name(1),
            "identifier" | "name" | "table" => name(2),
            "type" => self.kind.clone().into(),
            "path" => self.by_part(|part| part.name.clone().into()),
            "quote_policy" => self.by_part(|part| part.quoted.into()),
            "include_policy" => self.by_part(|part| part.included.into()),
            "quote_character" => self.quote.to_string().into(),
            "metadata" => Value::from_pairs([("type", "Relation")]),
            "can_be_renamed" | "can_be_replaced" => {
                matches!(self.kind.as_deref(), Some("table" | "view")).into()
            }
            "is_table" | "is_view" | "is_cte" | "is_materialized_view" => {
                (self.kind.as_deref() == key.as_str()?.strip_prefix("is_")).into()
            }
            _ => return None,
        })
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Str(&[
            "path",
            "type",
            "quote_character",
            "include_policy",
            "quote_policy",
        ])
    }

    fn call_method(
        self: &Arc<Self>,
        _: &mut State,
        method: &str,
        args: &[Value],
    ) -> Result<Value, Fault> {
        let arguments = Arguments::new(args);
        let own = Self::clone(self);
        let parts = || arguments.bind(method, PARTS, 0);
        let changed = match method {
            "render" => return Ok(self.to_string().into()),
            "quoted" => {
                let [name] = arguments.bind(method, ["identifier"], 1)?;
                let name = template::to_str(&name.unwrap_or_default());
                return Ok(Identifier {
                    name,
                    quote: Some(self.quote),
                }
                .to_string()
                .into());
            }
            "matches" => {
                let same = |(part, name): (&Part, Option<Value>)| {
                    name.as_ref()
                        .and_then(optional_text)
                        .is_none_or(|name| part.name.as_ref() == Some(&name))
                };
                return Ok(self.parts.iter().zip(parts()?).all(same).into());
            }
            "include" => own.with_parts(parts()?, include),
            "quote" => own.with_parts(parts()?, quote),
            "replace_path" => own.with_parts(parts()?, rename),
            "incorporate" => own.incorporate(arguments.keywords()),
            "without_identifier" => own.with_parts([None, None, Some(Value::from(()))], rename),
            "information_schema" | "information_schema_only" => {
                own.information_schema(args.first())
            }
            _ => return Err(minijinja::ErrorKind::UnknownMethod.into()),
        };
        Ok(changed.into())
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl Operand for RelationValue {
    fn compare(self: &Arc<Self>, other: &Value) -> Option<Ordering> {
        let other = template::downcast::<Self>(other)?;
        Some(self.to_string().cmp(&other.to_string()))
    }

    fn repr(self: &Arc<Self>) -> Option<String> {
        Some(format!("<Relation {self}>"))
    }
}

/// `api.Relation`.
pub(super) fn class(environment: &Environment) -> Value {
    let quoting = environment.dialect().default_quoting();
    let defaults =
        [quoting.database, quoting.schema, quoting.identifier].map(|quoted| Some(quoted.into()));
    let blank = RelationValue::blank(environment).with_parts(defaults, quote);
    let policy = blank.by_part(|part| part.quoted.into());
    let create = move |_: &mut State, arguments: Arguments| {
        let keyword = |name: &str| {
            arguments
                .keywords()
                .iter()
                .find(|(key, _)| key == name)
                .map(|(_, it)| it)
        };
        let names = [0, 1, 2].map(|at| {
            arguments
                .positional()
                .get(at)
                .or(keyword(PARTS[at]))
                .cloned()
        });
        let kind = arguments.positional().get(3).and_then(optional_text);
        let relation = RelationValue {
            kind,
            ..blank.clone()
        }
        .with_parts(names, rename);
        Ok(relation.incorporate(arguments.keywords()).into())
    };
    let add_prefix = |_: &mut State, arguments: Arguments| {
        let [name] = arguments.bind("add_ephemeral_prefix", ["name"], 1)?;
        Ok(format!(
            "__dbt__cte__{}",
            template::to_str(&name.unwrap_or_default())
        )
        .into())
    };
    Value::from_pairs([
        ("create", template::function("create", create)),
        (
            "add_ephemeral_prefix",
            template::function("add_ephemeral_prefix", add_prefix),
        ),
        (
            "get_default_quote_policy",
            template::function("get_default_quote_policy", move |_, _| Ok(policy.clone())),
        ),
    ])
}
