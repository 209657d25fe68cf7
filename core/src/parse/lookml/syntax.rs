//! LookML's syntax: nested `key: value` pairs.

use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::Origin;

const MAX_DEPTH: usize = 32;

/// `key: text`, `key: [items]` or `key: text { inner }`.
#[derive(Debug, Clone)]
pub(super) struct Pair {
    pub(super) key: String,
    pub(super) origin: Origin,
    pub(super) text: String,
    /// What stands in braces. In brackets, each item is a key, with or without a text.
    pub(super) inner: Vec<Pair>,
}

impl Pair {
    pub(super) fn get(&self, key: &str) -> Option<&Pair> {
        self.inner.iter().rfind(|it| it.key == key)
    }

    pub(super) fn text_of(&self, key: &str) -> Option<&str> {
        Some(&self.get(key)?.text)
    }

    /// Whether its value is SQL.
    pub(super) fn is_sql(&self) -> bool {
        self.key == "sql" || self.key.starts_with("sql_")
    }
}

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

pub(super) fn parse(file: &Origin) -> Result<Vec<Pair>> {
    let mut cursor = Cursor {
        file,
        rest: &file.text,
        line: 1,
    };
    let pairs = cursor.pairs(0)?;
    match cursor.rest.is_empty() {
        true => Ok(pairs),
        false => Err(cursor.problem(cursor.line, "this `}` closes nothing")),
    }
}

struct Cursor<'a> {
    file: &'a Origin,
    rest: &'a str,
    line: usize,
}

impl<'a> Cursor<'a> {
    fn problem(&self, line: usize, what: &str) -> Box<Diagnostic> {
        let message = format!("this LookML file cannot be read: {what}");
        let problem = Diagnostic::new(Code::InvalidConfig, message)
            .with_hint("correct it; until then its views are left out");
        Box::new(self.file.place(problem, line))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        self.line += taken.matches('\n').count();
        taken
    }

    fn take_while(&mut self, fits: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !fits(c)).unwrap_or(self.rest.len()))
    }

    /// The next character after spaces and comments.
    fn peek(&mut self) -> Option<char> {
        self.take_while(char::is_whitespace);
        while self.rest.starts_with('#') {
            self.take_while(|c| c != '\n');
            self.take_while(char::is_whitespace);
        }
        self.rest.chars().next()
    }

    fn skip(&mut self, wanted: char) -> bool {
        self.peek() == Some(wanted) && !self.take(1).is_empty()
    }

    fn pairs(&mut self, depth: usize) -> Result<Vec<Pair>> {
        let mut pairs = Vec::new();
        while !matches!(self.peek(), None | Some('}')) {
            let mut pair = self.key()?;
            if !self.skip(':') {
                let what = format!("a colon must follow '{}'", pair.key);
                return Err(self.problem(pair.origin.line, &what));
            }
            self.value(&mut pair, depth)?;
            pairs.push(pair);
            // Looker lets a stray `;;` or comma pass.
            while self.skip(';') || self.skip(',') {}
        }
        Ok(pairs)
    }

    fn key(&mut self) -> Result<Pair> {
        Ok(Pair {
            origin: self.file.at_line(self.line),
            key: self.word()?,
            text: String::new(),
            inner: Vec::new(),
        })
    }

    fn value(&mut self, pair: &mut Pair, depth: usize) -> Result<()> {
        let line = pair.origin.line;
        if depth > MAX_DEPTH {
            return Err(self.problem(line, "it is nested too deeply"));
        }
        if pair.is_sql() || pair.key == "html" || pair.key.starts_with("expression") {
            let end = self.rest.find(";;");
            let end = end.ok_or_else(|| self.problem(line, "this value must end with `;;`"))?;
            self.take(end).trim().clone_into(&mut pair.text);
            return Ok(());
        }
        if self.skip('[') {
            pair.inner = self.items(depth + 1)?;
            return Ok(());
        }
        if self.peek() != Some('{') {
            pair.text = self.word()?;
        }
        if self.skip('{') {
            pair.inner = self.pairs(depth + 1)?;
            if !self.skip('}') {
                return Err(self.problem(line, "this `{` is never closed"));
            }
        }
        Ok(())
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Pair>> {
        let mut items = Vec::new();
        while !self.skip(']') {
            let mut item = self.key()?;
            if self.skip(':') {
                self.value(&mut item, depth)?;
            }
            items.push(item);
            while self.skip(',') {}
        }
        Ok(items)
    }

    /// A bare word, or a text in double quotes.
    fn word(&mut self) -> Result<String> {
        if self.skip('"') {
            let mut is_escaped = false;
            let end = self.rest.find(|c| {
                let is_end = c == '"' && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                is_end
            });
            let end = end.ok_or_else(|| self.problem(self.line, "this quote is never closed"))?;
            return Ok(self.take(end + 1)[..end].replace("\\\"", "\""));
        }
        match self.take_while(|c| !c.is_whitespace() && !"{}[]:,;\"#".contains(c)) {
            "" => Err(self.problem(self.line, "a name or a value is missing here")),
            word => Ok(word.to_owned()),
        }
    }
}
