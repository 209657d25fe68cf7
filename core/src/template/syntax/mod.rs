//! A template's text, made ready for minijinja's parser, and the way back to its lines.

mod explain;
mod rewrite;
mod tags;
mod words;

use std::sync::Arc;

pub(super) use rewrite::{DISCARD, PRINT, RESERVED};
pub(super) use tags::{Braces, Kind, Tag, Tags};
pub(super) use words::{Word, WordKind, unescape, words};

use super::Source;
use super::fault::{Fault, Outcome, raise, to_error};
use crate::diagnostic::Diagnostic;
use rewrite::Rewritten;

/// One template. Offsets count in `code`.
#[derive(Debug)]
pub(super) struct Script {
    pub(super) path: String,
    text: String,
    first_line: usize,
    rewritten: Option<Rewritten>,
}

/// A place in a script's code.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Position {
    pub(super) offset: u32,
    /// As minijinja counts it, which stops at the largest `u16`.
    pub(super) line: u16,
}

impl Script {
    pub(super) fn template(source: Source) -> Outcome<Arc<Self>> {
        let mut text = source.text.to_owned();
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        let mut script = Self {
            path: source.path.to_owned(),
            text,
            first_line: source.first_line.max(1),
            rewritten: None,
        };
        match rewrite::rewrite(&script.text) {
            Ok(rewritten) => script.rewritten = rewritten,
            Err((offset, fault)) => return Err(script.place(&fault, offset)),
        }
        Ok(Arc::new(script))
    }

    pub(super) fn code(&self) -> &str {
        self.rewritten.as_ref().map_or(&self.text, |it| &it.code)
    }

    fn original(&self, offset: usize) -> usize {
        let rewritten = self.rewritten.as_ref();
        let mut offset = rewritten.map_or(offset, |it| it.original(offset));
        offset = offset.min(self.text.len());
        while !self.text.is_char_boundary(offset) {
            offset -= 1;
        }
        offset
    }

    /// The text as it was written between two offsets.
    pub(super) fn written(&self, start: usize, end: usize) -> &str {
        let range = self.original(start)..self.original(end);
        self.text.get(range).unwrap_or_default()
    }

    pub(super) fn line(&self, position: Position) -> usize {
        let before = match position.line {
            u16::MAX => self
                .written(0, position.offset as usize)
                .matches('\n')
                .count(),
            line => usize::from(line.saturating_sub(1)),
        };
        self.first_line + before
    }

    /// Points what has no place yet at an offset.
    pub(super) fn place(&self, fault: &Fault, offset: usize) -> Fault {
        raise(to_error(fault).map(|diagnostic| match diagnostic.path {
            Some(_) => diagnostic,
            None => self.point(diagnostic, self.original(offset)),
        }))
    }

    fn point(&self, diagnostic: Diagnostic, original: usize) -> Diagnostic {
        let offset = original.min(self.text.len());
        let mut diagnostic = diagnostic.in_file(&self.path).at_offset(&self.text, offset);
        diagnostic.line = diagnostic.line.map(|line| line + self.first_line - 1);
        diagnostic
    }

    /// Says what the parser's complaint means.
    pub(super) fn syntax_error(&self, complaint: &Fault) -> Fault {
        let offset = self.original(complaint.range().map_or(0, |range| range.start));
        let (diagnostic, offset) = explain::explain(&self.text, complaint, offset);
        raise(self.point(diagnostic, offset).into())
    }
}
