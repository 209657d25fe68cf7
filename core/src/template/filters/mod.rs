//! Jinja's filters and tests, and the ones that dbt adds.

mod markup;
mod number;
mod predicates;
mod sequence;
mod text;

use minijinja::Value;

use super::arguments::{Args, flag};
use super::fault::{Fault, Outcome, hinted, undefined, valid};
use super::python::{self, Type};
use crate::diagnostic::near_match;

pub(super) type Filter = fn(&Value, Args) -> Outcome;
pub(super) type Test = fn(&Value, Args) -> Outcome<bool>;

const FILTERS: &[(&str, Filter)] = &[
    ("abs", number::abs),
    ("as_bool", unchanged),
    ("as_native", unchanged),
    ("as_number", unchanged),
    ("as_text", unchanged),
    ("attr", attr),
    ("batch", sequence::batch),
    ("capitalize", |it, args| text::case("capitalize", it, args)),
    ("center", text::center),
    ("count", length),
    ("d", default),
    ("default", default),
    ("dictsort", sequence::dictsort),
    ("e", markup::escape),
    ("escape", markup::escape),
    ("filesizeformat", number::file_size),
    ("first", sequence::first),
    ("float", number::float),
    ("forceescape", markup::force_escape),
    ("format", text::format),
    ("groupby", sequence::groupby),
    ("indent", text::indent),
    ("int", number::int),
    ("is_list", is_list),
    ("items", sequence::pairs),
    ("join", sequence::join),
    ("last", sequence::last),
    ("length", length),
    ("list", sequence::to_list),
    ("lower", |it, args| text::case("lower", it, args)),
    ("map", sequence::map),
    ("max", |it, args| sequence::extreme("max", it, args)),
    ("min", |it, args| sequence::extreme("min", it, args)),
    ("pprint", text::pprint),
    ("random", sequence::random),
    ("reject", |it, args| sequence::select(it, args, false)),
    ("rejectattr", |it, args| {
        sequence::select_by(it, args, false)
    }),
    ("replace", text::replace),
    ("reverse", sequence::reverse),
    ("round", number::round),
    ("safe", markup::safe),
    ("select", |it, args| sequence::select(it, args, true)),
    ("selectattr", |it, args| sequence::select_by(it, args, true)),
    ("slice", sequence::slice),
    ("sort", sequence::sort),
    ("string", text::string),
    ("striptags", markup::strip_tags),
    ("sum", sequence::sum),
    ("title", text::title),
    ("tojson", markup::to_json),
    ("trim", text::trim),
    ("truncate", text::truncate),
    ("unique", sequence::unique),
    ("upper", |it, args| text::case("upper", it, args)),
    ("urlencode", markup::url_encode),
    ("wordcount", text::word_count),
    ("wordwrap", text::word_wrap),
    ("xmlattr", markup::xml_attributes),
];

/// A filter or test that does not exist.
pub(super) struct Unknown {
    pub(super) message: String,
    pub(super) hint: String,
}

impl From<Unknown> for Fault {
    fn from(unknown: Unknown) -> Self {
        hinted(unknown.message, unknown.hint)
    }
}

pub(super) fn filter(name: &str) -> Result<Filter, Unknown> {
    find("filter", FILTERS, name)
}

pub(super) fn test(name: &str) -> Result<Test, Unknown> {
    find("test", predicates::TESTS, name)
}

fn find<T: Copy>(kind: &str, table: &[(&str, T)], name: &str) -> Result<T, Unknown> {
    if let Some((_, found)) = table.iter().find(|(known, _)| *known == name) {
        return Ok(*found);
    }
    Err(Unknown {
        message: format!("there is no {kind} named '{name}'"),
        hint: match near_match(name, table.iter().map(|(known, _)| *known)) {
            Some(near) => format!("did you mean '{near}'?"),
            None => format!("a macro cannot be used as a {kind}; call it instead"),
        },
    })
}

/// The `as_` filters matter only to a native render, which compiles them differently.
fn unchanged(input: &Value, args: Args) -> Outcome {
    args.none("as_text").map(|()| input.clone())
}

fn is_list(input: &Value, args: Args) -> Outcome {
    args.none("is_list")?;
    Ok((python::type_of(input) == Type::List).into())
}

fn length(input: &Value, args: Args) -> Outcome {
    args.none("length")?;
    python::length(input).map(Value::from)
}

fn default(input: &Value, args: Args) -> Outcome {
    let [fallback, if_false] = args.bind("default", ["default_value", "boolean"], 0)?;
    if python::is_undefined(input) || flag(if_false) && !input.is_true() {
        return Ok(fallback.cloned().unwrap_or("".into()));
    }
    Ok(input.clone())
}

/// Unlike a dot, it does not find the entries of a dict.
fn attr(input: &Value, args: Args) -> Outcome {
    let name = python::string::argument(args.exactly("attr", ["name"])?[0])?;
    if input.is_undefined() {
        return Err(undefined());
    }
    let is_dict = python::is_builtin(input) && python::type_of(input) == Type::Dict;
    let is_entry = is_dict && !python::methods(input).contains(&name);
    valid(
        python::attribute(input, name)
            .filter(|_| !is_entry)
            .unwrap_or_default(),
    )
}
