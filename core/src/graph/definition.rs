//! The definitions of selectors.yml, read as expressions.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value as Json;

use super::operators::{ANY_DEPTH, Operators};
use super::{Expression, IndirectSelection, Parser};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{Origin, Settings};

/// dbt does not look again at the tests that the parts of a definition left out.
const BETWEEN_PARTS: IndirectSelection = IndirectSelection::Eager;

pub(crate) struct Definition<'a> {
    pub(crate) name: &'a str,
    pub(crate) body: &'a Json,
    pub(crate) origin: &'a Origin,
}

impl Parser<'_> {
    pub(crate) fn named(&mut self, name: &str) -> Result<Expression> {
        let definitions = self.definitions;
        let Some(definition) = definitions.iter().find(|it| it.name == name) else {
            let problem = invalid(format!("there is no selector '{name}'"));
            let names = definitions.iter().map(|it| it.name);
            return Err(problem
                .with_near_match(name, names, "define it in selectors.yml")
                .into());
        };
        match self.read.get(name) {
            Some(Some(known)) => return Ok(Expression::Named(Arc::clone(known))),
            Some(None) => return Err(invalid(format!("the selector '{name}' uses itself")).into()),
            None => self.read.insert(definition.name, None),
        };
        let origin = definition.origin;
        let place = |problem: Diagnostic| match problem.path {
            Some(_) => problem,
            None => origin.place(problem, origin.line),
        };
        let read = self.definition(definition.body);
        let expression = Arc::new(read.map_err(|error| error.map(place))?);
        self.read
            .insert(definition.name, Some(Arc::clone(&expression)));
        Ok(Expression::Named(expression))
    }

    fn definition(&mut self, body: &Json) -> Result<Expression> {
        let fields = match body {
            Json::String(text) => return self.criterion(text),
            Json::Object(fields) => fields,
            _ => return Err(malformed(body)),
        };
        let only = fields.iter().next().filter(|_| fields.len() == 1);
        match only.map(|(key, value)| (key.as_str(), value)) {
            Some(("union", parts)) => self.group(parts, Expression::Union),
            Some(("intersection", parts)) => self.group(parts, Expression::Intersection),
            Some((method, value)) => self.method(method, value, &Settings::new()),
            None => match (body["method"].as_str(), fields.get("value")) {
                (Some(method), Some(value)) => self.method(method, value, fields),
                _ => Err(malformed(body)),
            },
        }
    }

    /// As in dbt, an item that has `exclude` only excludes, and does so for the whole list.
    fn group(
        &mut self,
        items: &Json,
        combine: fn(Vec<Expression>, IndirectSelection) -> Expression,
    ) -> Result<Expression> {
        let (mut parts, mut exclusions) = (Vec::new(), Vec::new());
        for item in list(items)? {
            match item.get("exclude") {
                Some(excluded) => exclusions.push(self.exclusion(excluded)?),
                None => parts.push(self.definition(item)?),
            }
        }
        let excluded = Expression::Union(exclusions, BETWEEN_PARTS);
        Ok(combine(parts, BETWEEN_PARTS).without(excluded))
    }

    fn exclusion(&mut self, items: &Json) -> Result<Expression> {
        let parts = list(items)?.iter().map(|item| self.definition(item));
        let parts = parts.collect::<Result<_>>()?;
        Ok(Expression::Union(parts, BETWEEN_PARTS))
    }

    fn method(&mut self, name: &str, value: &Json, fields: &Settings) -> Result<Expression> {
        let value = match value {
            Json::String(text) => text.clone(),
            Json::Bool(_) | Json::Number(_) => value.to_string(),
            _ => return Err(invalid(format!("'{name}' cannot have the value {value}")).into()),
        };
        // dbt takes an inherited selector as it is, whatever stands beside it.
        if name == "selector" {
            return self.named(&value);
        }
        let mode = match fields.get("indirect_selection") {
            Some(mode) => IndirectSelection::deserialize(mode)
                .map_err(|cause| Error::from(invalid(format!("indirect_selection: {cause}"))))?,
            None => self.mode,
        };
        let method = Box::new(Expression::method(Some(name), &value)?);
        let criterion = Expression::Widened(method, operators(fields)?, mode);
        Ok(match fields.get("exclude") {
            Some(excluded) => criterion.without(self.exclusion(excluded)?),
            None => criterion,
        })
    }
}

fn operators(fields: &Settings) -> Result<Operators> {
    let is_on = |key: &str| fields.get(key).is_some_and(|value| value == true);
    let depth = |side: &str| -> Result<usize> {
        let key = format!("{side}_depth");
        let Some(depth) = fields.get(&key).filter(|depth| !depth.is_null()) else {
            return Ok(ANY_DEPTH);
        };
        let number = depth.to_string().trim_matches('"').parse();
        number
            .map_err(|_| invalid(format!("'{key}' must be a whole number, and is {depth}")).into())
    };
    let reach = |side| if is_on(side) { depth(side) } else { Ok(0) };
    Ok(Operators {
        descendants_and_their_ancestors: is_on("childrens_parents"),
        parent_depth: reach("parents")?,
        child_depth: reach("children")?,
    })
}

fn list(items: &Json) -> Result<&Vec<Json>> {
    let problem = || invalid(format!("a list is needed here, and this is {items}")).into();
    items.as_array().ok_or_else(problem)
}

fn malformed(body: &Json) -> Error {
    invalid(format!("{body} does not define a selector"))
        .with_hint(
            "write a text such as tag:daily, `method` with `value`, `union` or `intersection`",
        )
        .into()
}

fn invalid(message: String) -> Diagnostic {
    Diagnostic::new(Code::InvalidSelector, message)
}
