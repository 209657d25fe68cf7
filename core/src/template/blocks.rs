//! Finds the top-level blocks of a macro, snapshot or docs file.

use std::ops::Range;

use super::syntax::{Braces, Kind, Tag, Tags, Word, WordKind, unescape, words};
use crate::diagnostic::{Code, Diagnostic, Error, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum BlockKind {
    Macro,
    /// `test` or `data_test`.
    Test,
    Materialization {
        /// `default`, or the value of `adapter=`.
        adapter: String,
        languages: Vec<String>,
    },
    Snapshot,
    Docs,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Block {
    pub(crate) kind: BlockKind,
    /// As written.
    pub(crate) name: String,
    /// The whole block, with the white space that its outer `-` signs take.
    pub(crate) span: Range<usize>,
    /// Between the tags, without the white space that their inner `-` signs take.
    pub(crate) body: Range<usize>,
    /// The line of the opening tag.
    pub(crate) line: usize,
    pub(crate) body_line: usize,
}

/// The blocks whose tag is in `wanted`. Text between them need not be valid Jinja.
pub(crate) fn blocks(path: &str, text: &str, wanted: &[&str]) -> Result<Vec<Block>> {
    let mut finder = Finder {
        text,
        wanted,
        control: Vec::new(),
        open: None,
        found: Vec::new(),
        counted: (0, 1),
    };
    match finder.run() {
        Ok(()) => Ok(finder.found),
        Err(error) => Err(error.map(|diagnostic| diagnostic.in_file(path))),
    }
}

struct Finder<'a> {
    text: &'a str,
    wanted: &'a [&'a str],
    /// The `if` and `for` blocks that are open.
    control: Vec<Tag<'a>>,
    /// The block's opening tag, and its reach.
    open: Option<(Tag<'a>, Range<usize>)>,
    found: Vec<Block>,
    /// An offset and its line.
    counted: (usize, usize),
}

impl<'a> Finder<'a> {
    fn run(&mut self) -> Result<()> {
        let mut taken = 0;
        for tag in Tags::new(self.text, Braces::Loose) {
            let tag = tag.map_err(|open| self.error(open.diagnostic(), open.offset))?;
            if tag.kind == Kind::Statement {
                // White space between two `-` signs goes to the earlier tag.
                let reach = tag.reach(self.text);
                let reach = reach.start.max(taken)..reach.end;
                taken = reach.end;
                self.follow_control(&tag)?;
                self.follow_block(tag, reach)?;
            }
        }
        self.open
            .as_ref()
            .map_or(Ok(()), |(open, _)| Err(self.never_closed(open)))
    }

    fn follow_control(&mut self, tag: &Tag<'a>) -> Result<()> {
        match tag.name {
            "if" | "for" => self.control.push(tag.clone()),
            "endif" | "endfor" => match self.control.pop() {
                Some(open) if tag.closes(&open) => {}
                Some(open) => return Err(self.never_closed(&open)),
                None => return Err(self.error(tag.never_opened(), tag.span.start)),
            },
            _ => {}
        }
        Ok(())
    }

    fn follow_block(&mut self, tag: Tag<'a>, reach: Range<usize>) -> Result<()> {
        if let Some((open, before)) = self.open.take_if(|(open, _)| tag.closes(open)) {
            return match self.control.last() {
                Some(control) => Err(self.never_closed(control)),
                None => self.close(&open, before, reach),
            };
        }
        let name = tag.name;
        let is_wanted = |name| self.wanted.contains(&name);
        if !(is_wanted(name) || name == "data_test" && is_wanted("test")) {
            return Ok(());
        }
        let open = self.open.as_ref().map(|(open, _)| open);
        let Some(outer) = open.or(self.control.last()) else {
            self.open = Some((tag, reach));
            return Ok(());
        };
        let outer = outer.name;
        let message = format!("a '{name}' block cannot stand inside '{outer}'");
        let hint = format!("move it to the top level, or add the missing {{% end{outer} %}}");
        Err(self.malformed(&tag, &message, &hint))
    }

    fn close(&mut self, open: &Tag, before: Range<usize>, after: Range<usize>) -> Result<()> {
        let mut header = Vec::new();
        words(self.text, open.inner.clone(), &mut header);
        let Some(name) = header.get(1).filter(|word| word.kind == WordKind::Name) else {
            let message = format!("this '{}' block has no name", open.name);
            let hint = "a name is letters, digits and underscores, and starts with no digit";
            return Err(self.malformed(open, &message, hint));
        };
        let kind = match open.name {
            "test" | "data_test" => BlockKind::Test,
            "snapshot" => BlockKind::Snapshot,
            "docs" => BlockKind::Docs,
            "materialization" => materialization(&header[2..]).ok_or_else(|| {
                let hint = "after the name come `default` or `adapter='name'`, \
                            and optionally `supported_languages=['sql']`";
                self.malformed(open, "cannot read this materialization's arguments", hint)
            })?,
            _ => BlockKind::Macro,
        };
        let body = before.end..after.start;
        let block = Block {
            kind,
            name: name.text.to_owned(),
            span: before.start..after.end,
            line: self.line(open.span.start),
            body_line: self.line(body.start),
            body,
        };
        self.found.push(block);
        Ok(())
    }

    /// Offsets must be asked for in rising order.
    fn line(&mut self, offset: usize) -> usize {
        let (from, line) = self.counted;
        self.counted = (offset, line + self.text[from..offset].matches('\n').count());
        self.counted.1
    }

    fn never_closed(&self, open: &Tag) -> Error {
        self.error(open.never_closed(), open.span.start)
    }

    fn malformed(&self, tag: &Tag, message: &str, hint: &str) -> Error {
        let diagnostic = Diagnostic::new(Code::TemplateSyntax, message).with_hint(hint);
        self.error(diagnostic, tag.span.start)
    }

    fn error(&self, diagnostic: Diagnostic, offset: usize) -> Error {
        diagnostic.at_offset(self.text, offset).into()
    }
}

fn materialization(mut rest: &[Word]) -> Option<BlockKind> {
    let string = |word: &Word| (word.kind == WordKind::String).then(|| unescape(word.text))?;
    let mut adapter = "default".to_owned();
    let mut languages = vec!["sql".to_owned()];
    while let [comma, key, after @ ..] = rest {
        rest = match (comma.text, key.text, after) {
            (",", "default", _) => after,
            (",", "adapter", [sign, value, after @ ..]) if sign.text == "=" => {
                adapter = string(value)?;
                after
            }
            (",", "supported_languages", [sign, after @ ..]) if sign.text == "=" => {
                let end = after.iter().position(Word::closes)?;
                languages = after[..end].iter().filter_map(string).collect();
                &after[end + 1..]
            }
            _ => return None,
        };
    }
    let is_whole = rest.iter().all(|word| word.text == ":");
    is_whole.then_some(BlockKind::Materialization { adapter, languages })
}
