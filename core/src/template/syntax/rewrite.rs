//! Rewrites the Jinja that dbt accepts and minijinja's parser does not. Lines keep their numbers.
//!
//! It also refuses chains so long that parsing or dropping them would overflow the stack: the
//! parser bounds brackets and blocks, but not operators or `elif`.

use std::ops::Range;

use super::tags::{Braces, Kind, Tag, Tags};
use super::words::{Word, WordKind, unescape, words};
use crate::diagnostic::{Code, Diagnostic};
use crate::template::fault::{Fault, Outcome, raise};
use crate::template::limits;

/// `do` becomes an assignment to this name, since the parser's own takes only calls.
pub(crate) const DISCARD: &str = "__weirline_do";
/// `print` becomes an assignment of a list to this name.
pub(crate) const PRINT: &str = "__weirline_print";
/// Put before the names that the parser will not assign to.
pub(crate) const RESERVED: &str = "__weirline_reserved_";

#[derive(Debug)]
pub(super) struct Rewritten {
    pub(super) code: String,
    /// Where each edit ends, in the code and in the original.
    anchors: Vec<(usize, usize)>,
}

impl Rewritten {
    pub(super) fn original(&self, offset: usize) -> usize {
        let next = self.anchors.partition_point(|(code, _)| *code <= offset);
        let (code, original) = next.checked_sub(1).map_or((0, 0), |at| self.anchors[at]);
        let ceiling = self.anchors.get(next).map_or(usize::MAX, |next| next.1);
        (original + offset - code).min(ceiling)
    }
}

/// Gives nothing when the text needs no change. An error comes with its offset.
pub(super) fn rewrite(text: &str) -> Result<Option<Rewritten>, (usize, Fault)> {
    let mut rewriter = Rewriter {
        text,
        edits: Vec::new(),
        branches: Vec::new(),
    };
    let mut found = Vec::new();
    for tag in Tags::new(text, Braces::Balanced) {
        let tag = tag.map_err(|open| (open.offset, raise(open.diagnostic().into())))?;
        words(text, tag.inner.clone(), &mut found);
        let outcome = rewriter.tag(&tag, &found);
        outcome.map_err(|fault| (tag.span.start, fault))?;
    }
    Ok(rewriter.finish())
}

struct Rewriter<'a> {
    text: &'a str,
    edits: Vec<(Range<usize>, String)>,
    /// For each open `if`, the branches so far in it and around it.
    branches: Vec<usize>,
}

impl Rewriter<'_> {
    fn tag(&mut self, tag: &Tag, words: &[Word]) -> Outcome<()> {
        self.check_branches(tag.name)?;
        check_chains(words)?;
        self.spaces(tag, words);
        for (index, word) in words.iter().enumerate() {
            match word.text {
                "+" | "-" => self.sign(tag, &words[..index], word),
                "[" if follows_value(tag, &words[..index]) => self.subscript(&words[index..]),
                _ if word.kind == WordKind::String => self.string(word)?,
                _ => {}
            }
        }
        match (tag.kind, words) {
            (Kind::Expression, _) => self.bare_tuple(words, 0),
            (Kind::Statement, [keyword, rest @ ..]) => self.statement(keyword, rest),
            (Kind::Statement, []) => {}
        }
        Ok(())
    }

    fn statement(&mut self, keyword: &Word, mut rest: &[Word]) {
        if let [before @ .., colon] = rest
            && colon.text == ":"
            && !matches!(keyword.text, "do" | "print")
        {
            self.replace(colon, " ");
            rest = before;
        }
        let end = rest.last().unwrap_or(keyword).end();
        match keyword.text {
            "do" => self.replace(keyword, format!("set {DISCARD} =")),
            "print" => {
                self.replace(keyword, format!("set {PRINT} = ["));
                self.insert(end, "]");
            }
            "if" | "elif" => self.bare_tuple(rest, 0),
            "for" => self.for_loop(rest),
            "set" | "with" => self.reserved_names(rest),
            "macro" => self.signature(rest),
            "call" if rest.first().is_some_and(Word::opens) => self.signature(rest),
            "test" | "data_test" => {
                self.replace(keyword, "macro");
                self.signature(rest);
            }
            "docs" | "materialization" => self.block_header(keyword, rest),
            "endtest" | "enddata_test" | "enddocs" | "endmaterialization" => {
                self.replace(keyword, "endmacro");
            }
            _ => {}
        }
    }

    fn check_branches(&mut self, name: &str) -> Outcome<()> {
        let count = self.branches.last().copied().unwrap_or(0);
        if matches!(name, "elif" | "endif") {
            self.branches.pop();
        }
        if matches!(name, "if" | "elif") {
            self.branches.push(count + 1);
        }
        if count <= limits::CHAIN {
            return Ok(());
        }
        let message = format!("an 'if' has more than {} branches", limits::CHAIN);
        Err(limits::exceeded(message, "look the value up in a dict"))
    }

    /// Any white space separates words in Jinja, and only ASCII's in minijinja.
    fn spaces(&mut self, tag: &Tag, words: &[Word]) {
        if self.text[tag.inner.clone()].is_ascii() {
            return;
        }
        let starts = std::iter::once(tag.inner.start).chain(words.iter().map(Word::end));
        let ends = words.iter().map(|word| word.start).chain([tag.inner.end]);
        for gap in starts.zip(ends).map(|(start, end)| start..end) {
            if !self.text[gap.clone()].is_ascii() {
                self.edits.push((gap, " ".to_owned()));
            }
        }
    }

    fn sign(&mut self, tag: &Tag, before: &[Word], sign: &Word) {
        // The parser would take what follows `is number` for the test's argument.
        let after_test = match before {
            [.., is, not, _] if is.text == "is" && not.text == "not" => true,
            [.., is, _] => is.text == "is",
            _ => false,
        };
        if after_test {
            self.insert(sign.start, "()");
        } else if sign.text == "+" && !follows_value(tag, before) {
            self.replace(sign, " - -");
        }
    }

    fn subscript(&mut self, words: &[Word]) {
        let depth = words[0].depth;
        let inside = words[1..].iter().take_while(|word| word.depth > depth);
        self.bare_tuple(&words[1..=inside.count()], depth + 1);
    }

    fn string(&mut self, word: &Word) -> Outcome<()> {
        if !word.text.contains('\\') {
            return Ok(());
        }
        let Some(value) = unescape(word.text) else {
            let diagnostic = Diagnostic::new(Code::TemplateSyntax, "a string has a bad escape")
                .with_hint("write a backslash that stands for itself as \\\\");
            return Err(raise(diagnostic.into()));
        };
        let plain = value.replace('\\', "\\\\").replace('\'', "\\'");
        self.replace(word, format!("'{}'", plain.replace('\n', "\\n")));
        Ok(())
    }

    fn bare_tuple(&mut self, words: &[Word], depth: usize) {
        let separates = |word: &Word| word.depth == depth && word.text == ",";
        if let [first, .., last] = words
            && words.iter().any(separates)
        {
            self.insert(first.start, " (");
            self.insert(last.end(), ")");
        }
    }

    fn for_loop(&mut self, words: &[Word]) {
        let Some(at) = words.iter().position(|word| word.text == "in") else {
            return;
        };
        self.reserved_names(&words[..at]);
        let ends = |word: &Word| word.depth == 0 && matches!(word.text, "if" | "recursive");
        let source = words[at + 1..].split(ends).next();
        self.bare_tuple(source.unwrap_or_default(), 0);
    }

    fn reserved_names(&mut self, words: &[Word]) {
        for word in words {
            if matches!(word.text, "self" | "loop") {
                self.replace(word, [RESERVED, word.text].concat());
            }
        }
    }

    /// Drops the types of parameters.
    fn signature(&mut self, words: &[Word]) {
        let end = words.iter().position(|it| it.depth == 0 && it.closes());
        let words = &words[..end.unwrap_or(words.len())];
        self.reserved_names(words);
        let mut in_type = false;
        for word in words {
            match (word.depth, word.text) {
                (1, ":") => in_type = true,
                (1, "," | "=") => in_type = false,
                _ => {}
            }
            if in_type {
                self.replace(word, " ");
            }
        }
    }

    /// A materialization is a macro whose one parameter is its languages.
    fn block_header(&mut self, keyword: &Word, rest: &[Word]) {
        let ([name, ..], [.., last]) = (rest, rest) else {
            return;
        };
        let is_key = |word: &Word| word.text == "supported_languages";
        let languages = rest.iter().position(is_key).map(|at| &rest[at..]);
        let parameter = languages.and_then(|words| {
            let end = words.iter().find(|word| word.closes())?.end();
            Some(self.text[words[0].start..end].replace('\n', " "))
        });
        let parameter = parameter.unwrap_or("supported_languages=['sql']".to_owned());
        self.replace(keyword, "macro");
        let arguments = name.end()..last.end();
        self.edits.push((arguments, format!("({parameter})")));
    }

    fn replace(&mut self, word: &Word, text: impl Into<String>) {
        self.edits.push((word.start..word.end(), text.into()));
    }

    fn insert(&mut self, at: usize, text: &str) {
        self.edits.push((at..at, text.to_owned()));
    }

    fn finish(mut self) -> Option<Rewritten> {
        if self.edits.is_empty() {
            return None;
        }
        self.edits
            .sort_by_key(|(range, _)| (range.start, range.end));
        let mut code = String::with_capacity(self.text.len() + 16 * self.edits.len());
        let mut anchors = Vec::with_capacity(self.edits.len());
        let mut copied = 0;
        for (range, replacement) in self.edits {
            // An edit inside a stretch that another replaced has nothing left to change.
            if range.start < copied {
                continue;
            }
            code.push_str(&self.text[copied..range.start]);
            code.push_str(&replacement);
            copied = range.end;
            code.extend(self.text[range].matches('\n'));
            anchors.push((code.len(), copied));
        }
        code.push_str(&self.text[copied..]);
        Some(Rewritten { code, anchors })
    }
}

/// Whether the next word continues a value, rather than starts one.
fn follows_value(tag: &Tag, before: &[Word]) -> bool {
    match before {
        [] => false,
        [_] if tag.kind == Kind::Statement => false,
        [.., dot, _] if dot.text == "." => true,
        [.., last] if last.kind == WordKind::Sign => last.closes(),
        [.., last] => !matches!(last.text, "and" | "or" | "not" | "in" | "if" | "else"),
    }
}

fn check_chains(words: &[Word]) -> Outcome<()> {
    // The length of the chain at each open bracket, and at the word in hand.
    let mut outer = Vec::new();
    let mut length = 0;
    for word in words {
        length += 1;
        if word.opens() {
            outer.push(length);
        } else if word.closes() {
            length = outer.pop().unwrap_or(length);
        } else if word.text == "," {
            length = outer.last().copied().unwrap_or(0);
        }
        if length > limits::CHAIN {
            let message = format!("an expression chains more than {} words", limits::CHAIN);
            return Err(limits::exceeded(message, "split it with {% set %}"));
        }
    }
    Ok(())
}
