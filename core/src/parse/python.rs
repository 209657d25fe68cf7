//! The references and the config of a Python model, found without running it.

use serde_json::Value as Json;

use super::python_literal::{self, Arguments};
use super::python_tokens::{self, Token, Word, mistake};
use crate::context::{ConfigCall, Findings};
use crate::diagnostic::{Diagnostic, Error, Result};
use crate::manifest::{Origin, Reference, Target};

const FUNCTIONS: [&str; 5] = ["ref", "source", "config", "config.get", "config.meta_get"];

/// The model's calls of `dbt.ref`, `dbt.source` and `dbt.config`.
pub(super) fn scan(origin: &Origin) -> Result<Findings> {
    let jinja = ["{{", "{%", "{#"].map(|opening| origin.text.find(opening));
    if let Some(offset) = jinja.into_iter().flatten().min() {
        let problem = mistake(origin, offset, "a Python model cannot hold Jinja");
        let hint =
            "set the value as a config in a properties file, and read it with dbt.config.get";
        return Err(problem.with_hint(hint).into());
    }
    let tokens = python_tokens::read(origin)?;
    let mut scan = Scan {
        origin,
        findings: Findings::default(),
        read_configs: Default::default(),
        read_meta: Default::default(),
        errors: Vec::new(),
    };
    if tokens.iter().any(|token| token.word != Word::End) {
        scan.check_definition(&tokens);
    }
    for start in 0..tokens.len() {
        if start == 0 || tokens[start - 1].word != Word::Mark('.') {
            scan.call(&tokens[start..]);
        }
    }
    scan.finish()
}

struct Scan<'a> {
    origin: &'a Origin,
    findings: Findings,
    /// The keys that the model reads, and their defaults.
    read_configs: (Vec<Json>, Vec<Json>),
    read_meta: (Vec<Json>, Vec<Json>),
    errors: Vec<Diagnostic>,
}

impl Scan<'_> {
    fn error(&mut self, offset: usize, message: impl Into<String>, hint: &str) {
        let problem = mistake(self.origin, offset, message);
        self.errors.push(problem.with_hint(hint));
    }

    fn line(&self, offset: usize) -> usize {
        self.origin.text[..offset].matches('\n').count() + 1
    }

    fn column(&self, token: &Token<'_>) -> usize {
        let before = &self.origin.text[..token.offset];
        before.len() - before.rfind('\n').map_or(0, |newline| newline + 1)
    }

    fn check_definition(&mut self, tokens: &[Token<'_>]) {
        let hint = "write `def model(dbt, session):`, and end it with `return` and one table";
        let opening = [Word::Name("def"), Word::Name("model"), Word::Mark('(')];
        let mut starts = (0..tokens.len()).filter(|&start| begins(&tokens[start..], &opening));
        let Some(definition) = starts.next().map(|start| &tokens[start..]) else {
            return self.error(0, "the file defines no function named 'model'", hint);
        };
        if let Some(second) = starts.next() {
            return self.error(tokens[second].offset, "'model' is defined twice", hint);
        }
        let parameters: Vec<_> = python_literal::parts(&definition[2..])
            .map(|part| &part[0].word)
            .take_while(|word| **word != Word::Mark('*'))
            .collect();
        if !matches!(parameters[..], [Word::Name("dbt"), Word::Name(_)]) {
            let message = "'model' must take two arguments, of which the first is named 'dbt'";
            self.error(definition[2].offset, message, hint);
        }
        let last = self.last_statement(definition);
        if !begins(last, &[Word::Name("return")]) || is_tuple(&last[1..]) {
            let offset = last.first().unwrap_or(&definition[0]).offset;
            self.error(offset, "'model' must end by returning one table", hint);
        }
    }

    /// Of the body of the function that `tokens` start with, leaving out nested blocks.
    fn last_statement<'t, 'a>(&self, tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
        let is_mark = |token: &Token, mark| token.depth == 0 && token.word == Word::Mark(mark);
        let colon = tokens.iter().position(|token| is_mark(token, ':'));
        let body = &tokens[colon.map_or(tokens.len(), |colon| colon + 1)..];
        let mut lines = body.split(|token| token.word == Word::End);
        let same_line = lines.next().filter(|line| !line.is_empty());
        let block: Vec<_> = lines
            .filter(|line| !line.is_empty())
            .take_while(|line| self.column(&line[0]) > self.column(&tokens[0]))
            .collect();
        let is_outermost = |line: &&[Token]| self.column(&line[0]) == self.column(&block[0][0]);
        let last = same_line.or_else(|| block.iter().copied().rfind(is_outermost));
        let mut statements = last.unwrap_or_default().split(|token| is_mark(token, ';'));
        statements.rfind(|it| !it.is_empty()).unwrap_or_default()
    }

    /// Notes the call that `tokens` start with, if it is one of dbt's.
    fn call(&mut self, tokens: &[Token<'_>]) {
        let Some((function, brackets)) = dbt_function(tokens) else {
            return;
        };
        let offset = tokens[0].offset;
        let arguments = match python_literal::arguments(brackets) {
            Ok(arguments) => arguments,
            Err(offset) => {
                let message = format!("the arguments of dbt.{function}() must be literals");
                let hint = "they are read without running the model, so write the value itself";
                return self.error(offset, message, hint);
            }
        };
        let noted = match function {
            "ref" | "source" => self.reference(function, &arguments, offset),
            "config" => self.config(arguments, offset),
            _ => self.config_read(function, &arguments),
        };
        if let Err((expected, example)) = noted {
            let hint = format!("for example: dbt.{function}({example})");
            self.error(offset, format!("dbt.{function}() takes {expected}"), &hint);
        }
    }

    fn reference(&mut self, function: &str, arguments: &Arguments, offset: usize) -> Noted {
        let is_version = |(key, value, _): &&(String, Json, _)| {
            matches!(&**key, "version" | "v") && !value.is_null()
        };
        let version = arguments.keywords.iter().find(is_version);
        let reference = |package: Option<&String>, name: &String| Target::Ref {
            package: package.cloned(),
            name: name.clone(),
            version: version.map(|(_, value, _)| Box::new(value.clone())),
        };
        let target = match (function, &arguments.positional[..]) {
            ("ref", [Json::String(name)]) => reference(None, name),
            ("ref", [Json::String(package), Json::String(name)]) => reference(Some(package), name),
            ("ref", _) => return Err(("a name, or a package and a name", "\"orders\"")),
            (_, [Json::String(source), Json::String(table)]) => Target::Source {
                source: source.clone(),
                table: table.clone(),
            },
            _ => return Err(("the names of a source and a table", "\"shop\", \"orders\"")),
        };
        let line = self.line(offset);
        self.findings.references.push(Reference { target, line });
        Ok(())
    }

    fn config(&mut self, arguments: Arguments, offset: usize) -> Noted {
        let entries = match &arguments.positional[..] {
            [] => arguments.keywords,
            [Json::Object(entries)] if arguments.keywords.is_empty() => {
                let placed = |(key, value)| (key, value, offset);
                entries.clone().into_iter().map(placed).collect()
            }
            _ => return Err(("either keywords or one dict", "materialized=\"table\"")),
        };
        for (key, value, offset) in entries {
            let line = self.line(offset);
            self.findings.configs.push(ConfigCall { key, value, line });
        }
        Ok(())
    }

    fn config_read(&mut self, function: &str, arguments: &Arguments) -> Noted {
        let (key, default) = match &arguments.positional[..] {
            [key] => (key, &Json::Null),
            [key, default] => (key, default),
            _ => return Err(("a key, or a key and a default", "\"days\", 7")),
        };
        let (keys, defaults) = match function {
            "config.get" => &mut self.read_configs,
            _ => &mut self.read_meta,
        };
        keys.push(key.clone());
        defaults.push(default.clone());
        Ok(())
    }

    /// dbt keeps the keys that a model reads among its configs, so manifest.json must too.
    fn finish(mut self) -> Result<Findings> {
        Error::check(self.errors)?;
        if self.read_configs.0.is_empty() && self.read_meta.0.is_empty() {
            return Ok(self.findings);
        }
        let lists = [
            ("config_keys_used", self.read_configs.0),
            ("config_keys_defaults", self.read_configs.1),
            ("meta_keys_used", self.read_meta.0),
            ("meta_keys_defaults", self.read_meta.1),
        ];
        let calls = lists.map(|(key, values)| ConfigCall {
            key: key.to_owned(),
            value: values.into(),
            line: 1,
        });
        self.findings.configs.extend(calls);
        Ok(self.findings)
    }
}

/// Fails with what the function takes, and an example of that.
type Noted = Result<(), (&'static str, &'static str)>;

fn begins(tokens: &[Token<'_>], words: &[Word<'_>]) -> bool {
    let start = tokens.iter().take(words.len());
    start.map(|token| &token.word).eq(words)
}

/// The function of `dbt` whose call `tokens` start with, and the tokens from its `(` on.
fn dbt_function<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<(&'static str, &'t [Token<'a>])> {
    if tokens[0].word != Word::Name("dbt") {
        return None;
    }
    FUNCTIONS.into_iter().find_map(|function| {
        let attributes = function.split('.');
        let path = attributes.flat_map(|name| [Word::Mark('.'), Word::Name(name)]);
        let words: Vec<_> = path.chain([Word::Mark('(')]).collect();
        begins(&tokens[1..], &words).then(|| (function, &tokens[words.len()..]))
    })
}

fn is_tuple(tokens: &[Token<'_>]) -> bool {
    let outermost: Vec<_> = tokens.iter().filter(|token| token.depth == 0).collect();
    match outermost[..] {
        [first, _] if first.word == Word::Mark('(') => !python_literal::is_grouping(tokens),
        _ => outermost.iter().any(|token| token.word == Word::Mark(',')),
    }
}
