//! What `re.sub` puts in the place of a match.

use minijinja::State;

use super::super::class::{Class, Outcome};
use super::found::Match;
use super::pattern::Pattern;
use super::syntax::{Digits, control_character, take_digits};
use crate::template::{Value, fault};

pub(super) enum Replacement {
    Template(Vec<Part>),
    Callable(Value),
}

pub(super) enum Part {
    Text(String),
    Group(usize),
}

impl Replacement {
    pub(super) fn new(given: &Value, pattern: &Pattern) -> Outcome<Self> {
        let Some(template) = given.as_str() else {
            return Ok(Self::Callable(given.clone()));
        };
        let invalid = || {
            fault(format!(
                "the replacement '{template}' has a bad escape or an unknown group"
            ))
        };
        let (mut parts, mut rest) = (Vec::new(), template);
        while let Some((text, after)) = rest.split_once('\\') {
            rest = after;
            parts.push(Part::Text(text.to_owned()));
            parts.push(take_escape(&mut rest, pattern).ok_or_else(invalid)?);
        }
        parts.push(Part::Text(rest.to_owned()));
        Ok(Self::Template(parts))
    }

    pub(super) fn expand(&self, state: &mut State, found: &Match) -> Outcome<String> {
        match self {
            Self::Template(parts) => Ok(parts.iter().map(|part| part.text(found)).collect()),
            Self::Callable(callable) => {
                let text = callable.call(state, &[found.clone().into_value()])?;
                match text.as_str() {
                    Some(text) => Ok(text.to_owned()),
                    None if text.is_none() => Ok(String::new()),
                    None => Err(fault("sub(): the replacement must return a string")),
                }
            }
        }
    }
}

impl Part {
    fn text<'a>(&'a self, found: &'a Match) -> &'a str {
        match self {
            Self::Text(text) => text,
            Self::Group(number) => found.group(*number).unwrap_or_default(),
        }
    }
}

/// Takes what follows a backslash.
fn take_escape(rest: &mut &str, pattern: &Pattern) -> Option<Part> {
    let group = |group: Value| pattern.group_number(&group).map(Part::Group);
    let first = rest.chars().next()?;
    if first.is_ascii_digit() {
        return match take_digits(rest, false)? {
            Digits::Character(character) => Some(Part::Text(character.into())),
            Digits::Group(number) => group(number.into()),
        };
    }
    *rest = &rest[first.len_utf8()..];
    match first {
        'g' => {
            let (name, after) = rest.strip_prefix('<')?.split_once('>')?;
            *rest = after;
            group(name.parse::<usize>().map_or(name.into(), Value::from))
        }
        '\\' => Some(Part::Text(first.into())),
        'a'..='z' | 'A'..='Z' => Some(Part::Text(control_character(first)?.into())),
        _ => Some(Part::Text(format!("\\{first}"))),
    }
}
