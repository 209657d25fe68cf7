//! Read-only sequences whose elements also have names: agate's rows and columns, named tuples.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use super::argument::{as_integer, bind};
use super::class::{Class, Method, Outcome};
use super::sort_key::{SortKey, group_equal};
use crate::template::{self, Value, fault, repr};

/// How many elements agate shows when it prints a sequence.
const SAMPLE: usize = 5;

#[derive(Clone)]
pub(super) struct Sequence {
    pub(super) kind: Kind,
    pub(super) values: Arc<[Value]>,
    pub(super) keys: Option<Arc<[Value]>>,
}

#[derive(Clone)]
pub(super) enum Kind {
    NamedTuple(&'static str),
    /// One of agate's classes, with its own attributes.
    Agate(&'static str, Vec<(&'static str, Value)>),
}

impl Sequence {
    pub(super) fn agate(
        class: &'static str,
        values: Arc<[Value]>,
        keys: Option<Arc<[Value]>>,
    ) -> Self {
        let kind = Kind::Agate(class, Vec::new());
        Self { kind, values, keys }
    }

    pub(super) fn named_tuple<const N: usize>(
        class: &'static str,
        fields: [(&'static str, Value); N],
    ) -> Value {
        let tuple = Self {
            kind: Kind::NamedTuple(class),
            keys: Some(fields.iter().map(|(name, _)| Value::from(*name)).collect()),
            values: fields.into_iter().map(|(_, value)| value).collect(),
        };
        tuple.into_value()
    }

    fn named(&self, key: &Value) -> Option<Value> {
        let position = self.keys.as_ref()?.iter().rposition(|known| known == key)?;
        self.values.get(position).cloned()
    }

    fn pairs(&self) -> Outcome<impl Iterator<Item = (Value, Value)>> {
        let keys = self.keys.as_ref();
        let keys = keys.ok_or_else(|| fault("the elements of this sequence have no names"))?;
        Ok(keys.iter().cloned().zip(self.values.iter().cloned()))
    }

    fn without_nulls(&self) -> impl Iterator<Item = Value> {
        self.values.iter().filter(|value| !value.is_none()).cloned()
    }

    fn distinct(&self) -> Value {
        let groups = group_equal(&self.values).into_iter();
        template::tuple(groups.map(|group| self.values[group[0]].clone()))
    }

    fn column_method(name: &str) -> Option<Method<Self>> {
        Some(match name {
            "values_distinct" => |this, _, _| Ok(this.distinct()),
            "values_without_nulls" => |this, _, _| Ok(template::tuple(this.without_nulls())),
            "values_sorted" => |this, _, _| Ok(sorted(this.values.to_vec())),
            "values_without_nulls_sorted" => {
                |this, _, _| Ok(sorted(this.without_nulls().collect()))
            }
            _ => return None,
        })
    }
}

fn sorted(mut values: Vec<Value>) -> Value {
    values.sort_by_cached_key(SortKey::of);
    template::list(values)
}

impl fmt::Display for Sequence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::NamedTuple(class) => {
                let pairs = self.pairs().into_iter().flatten();
                let field = |(name, value)| format!("{name}={}", repr(&value));
                write!(
                    f,
                    "{class}({})",
                    pairs.map(field).collect::<Vec<_>>().join(", ")
                )
            }
            Kind::Agate(class, _) => {
                let sample: Vec<_> = self.values.iter().take(SAMPLE).map(repr).collect();
                let more = if self.values.len() > SAMPLE {
                    ", ..."
                } else {
                    ""
                };
                write!(f, "<agate.{class}: ({}{more})>", sample.join(", "))
            }
        }
    }
}

impl Class for Sequence {
    fn attribute(&self, name: &str) -> Option<Value> {
        let Kind::Agate(_, attributes) = &self.kind else {
            return None;
        };
        let (_, value) = attributes.iter().find(|(known, _)| *known == name)?;
        Some(value.clone())
    }

    fn method(&self, name: &str) -> Option<Method<Self>> {
        let Kind::Agate(class, _) = self.kind else {
            return None;
        };
        Some(match name {
            "values" => |this, _, _| Ok(template::tuple(this.values.iter().cloned())),
            "dict" => |this, _, _| Ok(template::dict(this.pairs()?)),
            "keys" => |this, _, _| {
                let keys = this.keys.as_ref();
                Ok(keys
                    .map(|keys| template::tuple(keys.iter().cloned()))
                    .into())
            },
            "items" => |this, _, _| {
                let pair = |(key, value)| template::tuple([key, value]);
                Ok(template::tuple(this.pairs()?.map(pair)))
            },
            "get" => |this, _, arguments| {
                let [key, default] = bind(&arguments, "get", ["key", "default"], 1)?;
                // agate gives None in place of a default that is false.
                let default = || default.is_true().then(|| default.value());
                Ok(this.named(&key.value()).or_else(default).into())
            },
            _ if class == "Column" => return Self::column_method(name),
            _ => return None,
        })
    }

    fn item(&self, key: &Value) -> Option<Value> {
        match as_integer(key).filter(|_| key.is_integer()) {
            Some(index) => self.values.get(usize::try_from(index).ok()?).cloned(),
            None => self.named(key),
        }
    }

    fn length(&self) -> Option<usize> {
        Some(self.values.len())
    }

    fn compare(&self, other: &Value) -> Option<Ordering> {
        if other.kind() != minijinja::value::ValueKind::Seq {
            return None;
        }
        let others = other.try_iter().ok()?.map(|value| SortKey::of(&value));
        Some(self.values.iter().map(SortKey::of).cmp(others))
    }
}
