//! Finds the tags in a template without reading what they say.

use std::ops::Range;

use crate::diagnostic::{Code, Diagnostic};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Expression,
    Statement,
}

#[derive(Debug, Clone)]
pub(crate) struct Tag<'a> {
    pub(crate) kind: Kind,
    /// The first word of a statement.
    pub(crate) name: &'a str,
    pub(crate) span: Range<usize>,
    /// Between the delimiters and their white space signs.
    pub(crate) inner: Range<usize>,
}

impl Tag<'_> {
    /// The span, with the white space that its `-` signs take.
    pub(crate) fn reach(&self, text: &str) -> Range<usize> {
        let Range { mut start, mut end } = self.span;
        if text[start..self.inner.start].ends_with('-') {
            start = text[..start].trim_end().len();
        }
        if text[self.inner.end..end].starts_with('-') {
            end = text.len() - text[end..].trim_start().len();
        }
        start..end
    }

    pub(crate) fn closes(&self, open: &Tag) -> bool {
        self.name.strip_prefix("end") == Some(open.name)
    }

    pub(crate) fn never_closed(&self) -> Diagnostic {
        let message = format!("this '{}' block is never closed", self.name);
        let hint = format!("end it with {{% end{} %}}", self.name);
        Diagnostic::new(Code::TemplateSyntax, message).with_hint(hint)
    }

    pub(crate) fn never_opened(&self) -> Diagnostic {
        let opener = self.name.trim_start_matches("end");
        let hint = format!("remove it, or add the {{% {opener} %}} that it ends");
        Diagnostic::new(Code::TemplateSyntax, format!("unexpected '{}'", self.name)).with_hint(hint)
    }
}

/// How braces are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Braces {
    /// As Jinja does: `}}` inside a dict ends nothing.
    Balanced,
    /// As dbt does when it looks for blocks: the first `}}` ends an expression, and a `{%` that no
    /// name follows is text.
    Loose,
}

/// Something that opens and never closes.
pub(crate) struct Unclosed {
    pub(crate) offset: usize,
    what: &'static str,
    closer: &'static str,
}

impl Unclosed {
    pub(crate) fn diagnostic(&self) -> Diagnostic {
        let message = format!("this {} is never closed", self.what);
        let hint = format!(
            "end it with {}, and check that its quotes and brackets pair up",
            self.closer
        );
        Diagnostic::new(Code::TemplateSyntax, message).with_hint(hint)
    }
}

/// The expressions and statements of a text. Comments and raw blocks are passed over.
pub(crate) struct Tags<'a> {
    text: &'a str,
    at: usize,
    braces: Braces,
}

impl<'a> Tags<'a> {
    pub(crate) fn new(text: &'a str, braces: Braces) -> Self {
        Self {
            text,
            at: 0,
            braces,
        }
    }

    /// Reads what the `{` at `start` opens, and moves past it.
    fn read(&mut self, start: usize) -> Result<Option<Tag<'a>>, Unclosed> {
        let unclosed = |what, closer| Unclosed {
            offset: start,
            what,
            closer,
        };
        self.at = start + 1;
        match self.text.as_bytes().get(start + 1) {
            Some(b'#') => {
                let length = self.text[start + 2..].find("#}");
                self.at = start + length.ok_or(unclosed("comment", "#}"))? + "{##}".len();
                Ok(None)
            }
            Some(b'{') => {
                let tag = self.tag(start, Kind::Expression);
                tag.map(Some).ok_or(unclosed("expression", "}}"))
            }
            Some(b'%') => {
                if let Some(body) = self.bare_tag_end(start, "raw") {
                    let mut starts = self.text[body..].match_indices("{%");
                    let end = starts.find_map(|(at, _)| self.bare_tag_end(body + at, "endraw"));
                    self.at = end.ok_or(unclosed("raw block", "{% endraw %}"))?;
                    return Ok(None);
                }
                if self.braces == Braces::Loose && self.name(start).is_empty() {
                    return Ok(None);
                }
                let tag = self.tag(start, Kind::Statement);
                tag.map(Some).ok_or(unclosed("tag", "%}"))
            }
            _ => Ok(None),
        }
    }

    fn inner_start(&self, start: usize) -> usize {
        start + 2 + usize::from(self.text[start + 2..].starts_with(['-', '+']))
    }

    fn name(&self, start: usize) -> &'a str {
        let rest = self.text[self.inner_start(start)..].trim_start();
        let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        &rest[..end.unwrap_or(rest.len())]
    }

    /// The end of the tag at `start`, if it holds `name` and nothing else.
    fn bare_tag_end(&self, start: usize, name: &str) -> Option<usize> {
        let rest = self.text[self.inner_start(start)..].trim_ascii_start();
        let rest = rest.strip_prefix(name)?.trim_ascii_start();
        let rest = rest.strip_prefix(['-', '+']).unwrap_or(rest);
        Some(self.text.len() - rest.strip_prefix("%}")?.len())
    }

    fn tag(&mut self, start: usize, kind: Kind) -> Option<Tag<'a>> {
        let inner_start = self.inner_start(start);
        let closer = self.closer(inner_start, kind)?;
        let signed = self.text[inner_start..closer].ends_with(['-', '+']);
        self.at = closer + 2;
        Some(Tag {
            kind,
            name: match kind {
                Kind::Statement => self.name(start),
                Kind::Expression => "",
            },
            span: start..self.at,
            inner: inner_start..closer - usize::from(signed),
        })
    }

    fn closer(&self, mut at: usize, kind: Kind) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let mut open_braces = 0_usize;
        loop {
            let ends = bytes.get(at + 1) == Some(&b'}');
            match (*bytes.get(at)?, kind) {
                (b'\'' | b'"', _) => at = string_end(bytes, at)? - 1,
                (b'%', Kind::Statement) if ends => return Some(at),
                (b'}', Kind::Expression) if open_braces == 0 && ends => return Some(at),
                (b'}', _) => open_braces = open_braces.saturating_sub(1),
                (b'{', _) if self.braces == Braces::Balanced => open_braces += 1,
                _ => {}
            }
            at += 1;
        }
    }
}

/// The offset after the string literal that opens at `start`.
pub(super) fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = start + 1;
    loop {
        match *bytes.get(at)? {
            b'\\' => at += 2,
            byte if byte == bytes[start] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

impl<'a> Iterator for Tags<'a> {
    type Item = Result<Tag<'a>, Unclosed>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let start = self.at + self.text[self.at..].find('{')?;
            if let Some(found) = self.read(start).transpose() {
                return Some(found);
            }
        }
    }
}
