//! The attributes and methods of a `Relation`.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use minijinja::State;
use minijinja::value::{Enumerator, Object};

use super::{PARTS, Part, RelationValue, class, include, optional_text, quote, rename};
use crate::template::{self, Arguments, Fault, Operand, Value};
use crate::warehouse::Identifier;

impl RelationValue {
    /// With no name, and quoted as this one is.
    fn emptied(&self) -> Self {
        let part = |part: &Part| Part {
            name: None,
            quoted: part.quoted,
            included: true,
        };
        Self {
            parts: self.parts.each_ref().map(part),
            kind: None,
            quote: self.quote,
            suffix: None,
            expression: None,
            restriction: None,
        }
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
            "is_pointer" | "is_function" | "dbt_created" => false.into(),
            "external" => self.expression.clone().into(),
            "limit" => {
                let is_empty = self.restriction.as_ref().is_some_and(|it| it.empty);
                is_empty.then_some(0).into()
            }
            other => return class::constant(other),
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
            "render" => return Ok(self.render_name().into()),
            "render_limited" => return Ok(self.to_string().into()),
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
            "create" => class::create(self.emptied(), &arguments),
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
