//! `Relation`: the name of a table or view, as templates see it.

mod class;
mod object;

use std::fmt;
use std::sync::Arc;

use minijinja::value::ValueKind;

use super::Environment;
use crate::template::{self, Fault, Value};
use crate::warehouse::{Identifier, Relation, RelationKind, Schema};

pub(super) use class::class;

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
    /// SQL that is read in place of the name, such as a file's path.
    expression: Option<String>,
    restriction: Option<Restriction>,
}

/// Makes a relation print as a subquery over some of its rows. `render()` still gives the name.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Restriction {
    pub(super) empty: bool,
    pub(super) condition: Option<String>,
    pub(super) aliased: bool,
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
            expression: None,
            restriction: None,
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
        self.kind = Some(kind_name(kind).to_owned());
        self
    }

    /// What its `type` says that it is.
    pub(super) fn stated_kind(&self) -> Option<RelationKind> {
        use RelationKind::{MaterializedView, Table, View};
        let is_stated = |kind: &RelationKind| self.kind.as_deref() == Some(kind_name(*kind));
        [Table, View, MaterializedView].into_iter().find(is_stated)
    }

    pub(super) fn with_expression(self, expression: Option<String>) -> Self {
        Self { expression, ..self }
    }

    pub(super) fn restricted(mut self, restriction: Restriction) -> Self {
        self.restriction = Some(restriction);
        self
    }

    pub(super) fn with_identifier(mut self, name: String) -> Self {
        self.parts[2].name = Some(name);
        (self.expression, self.restriction) = (None, None);
        self
    }

    /// One of its schema's relations, whose name came from the warehouse and so is exact.
    pub(super) fn listed(mut self, name: String, kind: String) -> Self {
        self.parts[2] = Part {
            name: Some(name),
            quoted: true,
            included: true,
        };
        self.kind = Some(kind);
        self
    }

    /// Without its database and schema, as a temporary table is named.
    pub(super) fn unqualified(self) -> Self {
        let none = || Some(Value::from(()));
        self.with_parts([none(), none(), None], rename)
    }

    pub(super) fn with_type(mut self, kind: &Value) -> Self {
        self.kind = optional_text(kind);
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

    pub(super) fn information_schema(mut self, view: Option<&Value>) -> Self {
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

pub(super) fn kind_name(kind: RelationKind) -> &'static str {
    match kind {
        RelationKind::Table => "table",
        RelationKind::View => "view",
        RelationKind::MaterializedView => "materialized_view",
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

impl RelationValue {
    /// The name as SQL, whatever restricts its rows.
    fn render_name(&self) -> String {
        if let Some(expression) = &self.expression {
            return expression.clone();
        }
        let shown = (0..3).filter(|&position| self.parts[position].included);
        let names = shown.filter_map(|position| Some(self.identifier(position)?.to_string()));
        let names: Vec<String> = names.chain(self.suffix.clone()).collect();
        names.join(".")
    }
}

impl fmt::Display for RelationValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sql = self.render_name();
        let Some(restriction) = &self.restriction else {
            return f.write_str(&sql);
        };
        let alias = |purpose: &str| match (&self.parts[2].name, restriction.aliased) {
            (Some(name), true) => {
                let plain = name.replace(|it: char| !it.is_alphanumeric(), "_");
                format!(" _dbt_{purpose}_subq_{plain}")
            }
            _ => String::new(),
        };
        if restriction.empty {
            sql = format!(
                "(select * from {sql} where false limit 0){}",
                alias("limit")
            );
        }
        if let Some(condition) = &restriction.condition {
            sql = format!(
                "(select * from {sql} where {condition}){}",
                alias("et_filter")
            );
        }
        f.write_str(&sql)
    }
}
