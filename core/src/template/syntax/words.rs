//! Splits the inside of a tag into words, accepting what minijinja's lexer would refuse.

use std::ops::Range;

use super::tags::string_end;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum WordKind {
    Name,
    Number,
    String,
    /// One character of any other kind.
    Sign,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Word<'a> {
    pub(crate) kind: WordKind,
    pub(crate) text: &'a str,
    pub(crate) start: usize,
    /// The brackets around it. A bracket does not count itself.
    pub(crate) depth: usize,
}

impl Word<'_> {
    pub(crate) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub(crate) fn closes(&self) -> bool {
        matches!(self.text, ")" | "]" | "}")
    }

    pub(crate) fn opens(&self) -> bool {
        matches!(self.text, "(" | "[" | "{")
    }
}

/// Fills `found` with the words in a range of `text`.
pub(crate) fn words<'a>(text: &'a str, range: Range<usize>, found: &mut Vec<Word<'a>>) {
    found.clear();
    let mut rest = text[range.clone()].trim_start();
    let mut depth = 0_usize;
    while let Some(first) = rest.chars().next() {
        let (kind, length) = measure(rest, first);
        if matches!(first, ')' | ']' | '}') {
            depth = depth.saturating_sub(1);
        }
        found.push(Word {
            kind,
            text: &rest[..length],
            start: range.end - rest.len(),
            depth,
        });
        depth += usize::from(matches!(first, '(' | '[' | '{'));
        rest = rest[length..].trim_start();
    }
}

fn measure(rest: &str, first: char) -> (WordKind, usize) {
    let continues = |c: char| c.is_alphanumeric() || c == '_';
    let run = || rest.find(|c| !continues(c)).unwrap_or(rest.len());
    match first {
        '\'' | '"' => {
            let end = string_end(rest.as_bytes(), 0);
            end.map_or((WordKind::Sign, 1), |end| (WordKind::String, end))
        }
        '0'..='9' => (WordKind::Number, run()),
        _ if continues(first) => (WordKind::Name, run()),
        _ => (WordKind::Sign, first.len_utf8()),
    }
}

/// The value of a quoted literal by Python's rules, in which an unknown escape keeps its backslash.
pub(crate) fn unescape(literal: &str) -> Option<String> {
    let mut rest = literal.get(1..literal.len().checked_sub(1)?)?;
    let mut value = String::with_capacity(rest.len());
    while let Some((before, after)) = rest.split_once('\\') {
        value.push_str(before);
        let (character, length) = escape(after)?;
        value.extend(character);
        rest = &after[length..];
    }
    Some(value + rest)
}

/// What the text after a backslash stands for, and how many bytes that takes.
fn escape(after: &str) -> Option<(Option<char>, usize)> {
    let code = |digits: Range<usize>, radix| {
        let end = digits.end;
        let code = u32::from_str_radix(after.get(digits)?, radix).ok()?;
        Some((Some(char::from_u32(code)?), end))
    };
    let character = match after.chars().next()? {
        '\n' => return Some((None, 1)),
        'x' => return code(1..3, 16),
        'u' => return code(1..5, 16),
        'U' => return code(1..9, 16),
        'N' => return None,
        '0'..='7' => {
            let is_octal = |byte: &u8| matches!(byte, b'0'..=b'7');
            return code(0..after.bytes().take(3).take_while(is_octal).count(), 8);
        }
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        same @ ('\\' | '\'' | '"') => same,
        _ => return Some((Some('\\'), 0)),
    };
    Some((Some(character), 1))
}
