//! `--select` and `--exclude` as an expression over sets of nodes.

use std::sync::Arc;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Definition;
use super::method::Method;
use super::operators::Operators;
use crate::diagnostic::Result;

/// When a test is selected along with the nodes that it refers to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IndirectSelection {
    /// When any of them is selected.
    #[default]
    Eager,
    /// When all of them are selected.
    Cautious,
    /// When each of them is selected, upstream of what is selected, or a source.
    Buildable,
    /// Never.
    Empty,
}

/// Says which nodes a call works on.
#[derive(Debug)]
pub(crate) enum Expression {
    Everything,
    Method(Box<Method>),
    /// A selector of selectors.yml.
    Named(Arc<Expression>),
    /// With the relatives that the operators ask for, and then the tests that the mode does.
    Widened(Box<Expression>, Operators, IndirectSelection),
    /// The mode decides on the tests whose parents come from different parts.
    Union(Vec<Expression>, IndirectSelection),
    Intersection(Vec<Expression>, IndirectSelection),
    Difference(Box<[Expression; 2]>),
    /// Warns if what the user wrote as `text` selects nothing.
    Expected {
        text: String,
        inner: Box<Expression>,
    },
}

/// Reads the selectors of one call.
pub(crate) struct Parser<'a> {
    pub(super) definitions: &'a [Definition<'a>],
    pub(super) mode: IndirectSelection,
    /// The definitions that have been read, and as `None` those that are being read.
    pub(super) read: HashMap<&'a str, Option<Arc<Expression>>>,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(definitions: &'a [Definition<'a>], mode: IndirectSelection) -> Self {
        Self {
            definitions,
            mode,
            read: HashMap::default(),
        }
    }

    /// No `select` at all means everything. A blank one, as from an unset shell variable, means
    /// nothing.
    pub(crate) fn flags(&mut self, select: &[String], exclude: &[String]) -> Result<Expression> {
        let included = match select {
            [] => Expression::Everything,
            _ => self.union(select)?,
        };
        Ok(included.without(self.union(exclude)?))
    }

    fn union(&mut self, texts: &[String]) -> Result<Expression> {
        let mut terms: Vec<&str> = texts
            .iter()
            .flat_map(|text| text.split_whitespace())
            .collect();
        if terms.is_empty() && !texts.is_empty() {
            terms.push("");
        }
        let parts = terms.into_iter().map(|term| self.intersection(term));
        Ok(Expression::Union(parts.collect::<Result<_>>()?, self.mode))
    }

    fn intersection(&mut self, text: &str) -> Result<Expression> {
        let parts = text.split(',').map(|part| self.criterion(part));
        let parts = parts.collect::<Result<_>>()?;
        Ok(Expression::Expected {
            text: text.to_owned(),
            inner: Box::new(Expression::Intersection(parts, self.mode)),
        })
    }

    /// One method with its operators, such as `+tag:daily`.
    pub(super) fn criterion(&mut self, text: &str) -> Result<Expression> {
        let (operators, rest) = Operators::split(text)?;
        let subject = match rest.split_once(':') {
            Some(("selector", name)) if operators == Operators::default() => {
                return self.named(name);
            }
            Some(("selector", name)) => self.named(name)?,
            Some((name, value)) if is_method_name(name) => Expression::method(Some(name), value)?,
            _ => Expression::method(None, rest)?,
        };
        Ok(Expression::Widened(Box::new(subject), operators, self.mode))
    }
}

impl Expression {
    pub(super) fn method(name: Option<&str>, value: &str) -> Result<Self> {
        Ok(Self::Method(Box::new(Method::parse(name, value)?)))
    }

    pub(super) fn without(self, excluded: Self) -> Self {
        Self::Difference(Box::new([self, excluded]))
    }
}

fn is_method_name(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '_' | '.'))
}
