//! Python's `re` module.

mod found;
mod pattern;
mod replacement;
mod syntax;

use std::sync::Arc;

use foldhash::HashMap;
use minijinja::State;
use parking_lot::RwLock;

use super::argument::{Argument, bind, only};
use super::class::{self, Class, Outcome, pure};
use crate::template::{self, Arguments, Value, fault};
use pattern::{Pattern, Search};

const MAX_CACHED: usize = 256;

const IGNORECASE: u32 = 2;
const MULTILINE: u32 = 8;
const DOTALL: u32 = 16;
const UNICODE: u32 = 32;
const VERBOSE: u32 = 64;
const ASCII: u32 = 256;

/// Each flag's letter, name and bit.
const FLAGS: [(&str, &str, u32); 6] = [
    ("I", "IGNORECASE", IGNORECASE),
    ("M", "MULTILINE", MULTILINE),
    ("S", "DOTALL", DOTALL),
    ("U", "UNICODE", UNICODE),
    ("X", "VERBOSE", VERBOSE),
    ("A", "ASCII", ASCII),
];

/// The patterns compiled lately, by their text and flags.
#[derive(Default)]
pub(crate) struct Cache(RwLock<HashMap<(String, u32), Pattern>>);

impl Cache {
    fn compile(&self, pattern: &Argument, flags: &Argument) -> Outcome<Pattern> {
        let flags = flags.integer_or(0)?;
        if let Some(compiled) = Pattern::of(&pattern.value()) {
            return match flags {
                0 => Ok(Pattern::clone(&compiled)),
                _ => Err(fault("a compiled pattern cannot be given flags")),
            };
        }
        let key = (pattern.text()?.to_owned(), flags);
        if let Some(compiled) = self.0.read().get(&key) {
            return Ok(compiled.clone());
        }
        let compiled = Pattern::compile(&key.0, flags)?;
        let mut cache = self.0.write();
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.insert(key, compiled.clone());
        Ok(compiled)
    }
}

pub(super) fn module(cache: Arc<Cache>) -> Value {
    class::module("re", move |name| {
        let cache = cache.clone();
        if let Some((name, search)) = Search::named(name) {
            return Some(pure(name, move |arguments| {
                let names = ["pattern", "string", "flags"];
                let [pattern, string, flags] = bind(&arguments, name, names, 2)?;
                let pattern = cache.compile(&pattern, &flags)?;
                pattern.search(search, string.text()?.into(), 0..usize::MAX)
            }));
        }
        Some(match name {
            "compile" => pure("compile", move |arguments| {
                let [pattern, flags] = bind(&arguments, "compile", ["pattern", "flags"], 1)?;
                Ok(cache.compile(&pattern, &flags)?.into_value())
            }),
            "split" => pure("split", move |arguments| {
                let names = ["pattern", "string", "maxsplit", "flags"];
                let [pattern, string, most, flags] = bind(&arguments, "split", names, 2)?;
                cache.compile(&pattern, &flags)?.split(&string, &most)
            }),
            "sub" => template::function("sub", move |state, arguments| {
                let [text, _] = substitute(&cache, state, arguments)?;
                Ok(text)
            }),
            "subn" => template::function("subn", move |state, arguments| {
                Ok(template::tuple(substitute(&cache, state, arguments)?))
            }),
            "escape" => pure("escape", escape),
            "NOFLAG" => 0.into(),
            _ => {
                let (.., bit) = FLAGS.iter().find(|flag| name == flag.0 || name == flag.1)?;
                Value::from(*bit)
            }
        })
    })
}

fn substitute(cache: &Cache, state: &mut State, arguments: Arguments) -> Outcome<[Value; 2]> {
    let names = ["pattern", "repl", "string", "count", "flags"];
    let [pattern, replacement, string, count, flags] = bind(&arguments, "sub", names, 3)?;
    let pattern = cache.compile(&pattern, &flags)?;
    pattern.substitute(state, [replacement, string, count])
}

fn escape(arguments: Arguments) -> Outcome {
    let mut escaped = String::new();
    for character in only(&arguments, "escape", "pattern")?.text()?.chars() {
        if "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    Ok(escaped.into())
}
