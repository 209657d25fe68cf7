//! Builds a document from the parser's events.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};
use granit_parser::{Event, Marker, Parser, ScalarStyle, Span, StrInput, StructureStyle, Tag};

use super::problem::{Cause, Problem};
use super::{Entry, Yaml, YamlValue, scalar};
use crate::diagnostic::Result;

pub(super) const MAX_DEPTH: usize = 100;
/// How much memory the copies that anchors and aliases make may take.
pub(super) const MAX_COPIED_MEGABYTES: usize = 64;
/// Each mend reads the file again.
const MAX_MENDS: usize = 200;

/// The one document of a file. An empty file is null.
pub(crate) fn parse(path: &str, text: &str) -> Result<Yaml> {
    let written = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut text = Cow::Borrowed(written);
    let mut mends = 0;
    loop {
        let problem = match Reader::new(&text).document() {
            Ok(document) => return Ok(document),
            Err(problem) => problem,
        };
        match problem.mend(&text) {
            Some(mended) if mends < MAX_MENDS => text = Cow::Owned(mended),
            _ => return Err(problem.describe(path, written).into()),
        }
        mends += 1;
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Yaml>,
    copied_bytes: usize,
    /// How many `[` and `{` are open.
    brackets: usize,
}

type Read<T> = Result<T, Box<Problem>>;

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        let as_libyaml = granit_parser::options! {
            emit_comments: false,
            block_scalar_eof_without_line_feed: true,
            block_scalar_indent_at_least_one: true,
        };
        Self {
            parser: Parser::new_from_str_with_options(text, as_libyaml),
            anchors: HashMap::new(),
            copied_bytes: 0,
            brackets: 0,
        }
    }

    fn document(mut self) -> Read<Yaml> {
        let mut document = None;
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => break,
                (Event::DocumentStart { .. }, span) if document.is_some() => {
                    return Err(self.problem(Cause::SecondDocument, span.start));
                }
                (event, span) if event.is_node() => document = Some(self.node(event, span, 0)?),
                _ => {}
            }
        }
        Ok(document.unwrap_or(Yaml {
            value: YamlValue::Null,
            line: 1,
        }))
    }

    fn next(&mut self) -> Read<(Event<'a>, Span)> {
        match self.parser.next_event() {
            Some(Ok(event)) => Ok(event),
            Some(Err(error)) => {
                Err(self.problem(Cause::Syntax(error.kind().clone()), *error.marker()))
            }
            None => Err(self.problem(Cause::UNEXPECTED, Marker::new(0, 1, 0))),
        }
    }

    fn problem(&self, cause: Cause, at: Marker) -> Box<Problem> {
        Box::new(Problem {
            cause,
            at,
            in_brackets: self.brackets > 0,
        })
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Read<Yaml> {
        let at = span.start;
        if depth > MAX_DEPTH {
            return Err(self.problem(Cause::TooDeep, at));
        }
        let anchor = event.anchor_id();
        let value = match event {
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, at, depth),
            Event::Scalar {
                value, style, tag, ..
            } => scalar_value(value, style, tag.as_deref())
                .ok_or_else(|| self.problem(Cause::Tag, at))?,
            Event::SequenceStart { style, tag, .. } if fits(tag.as_deref(), "seq") => {
                self.within(style, |reader| reader.list(depth + 1))?
            }
            Event::MappingStart { style, tag, .. } if fits(tag.as_deref(), "map") => {
                self.within(style, |reader| reader.map(depth + 1))?
            }
            _ => return Err(self.problem(Cause::Tag, at)),
        };
        let line = at.line();
        let node = Yaml { value, line };
        if let Some(anchor) = anchor {
            self.pay_for_copy(measure(&node).bytes, at)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn within(
        &mut self,
        style: StructureStyle,
        read: impl FnOnce(&mut Self) -> Read<YamlValue>,
    ) -> Read<YamlValue> {
        let bracket = usize::from(style == StructureStyle::Flow);
        self.brackets += bracket;
        let value = read(self)?;
        self.brackets -= bracket;
        Ok(value)
    }

    fn alias(&mut self, anchor: usize, at: Marker, depth: usize) -> Read<Yaml> {
        let Some(size) = self.anchors.get(&anchor).map(measure) else {
            return Err(self.problem(Cause::AliasInsideAnchor, at));
        };
        if depth + size.depth > MAX_DEPTH {
            return Err(self.problem(Cause::TooDeep, at));
        }
        self.pay_for_copy(size.bytes, at)?;
        Ok(self.anchors[&anchor].clone())
    }

    fn pay_for_copy(&mut self, bytes: usize, at: Marker) -> Read<()> {
        self.copied_bytes += bytes;
        if self.copied_bytes > MAX_COPIED_MEGABYTES << 20 {
            return Err(self.problem(Cause::TooLarge, at));
        }
        Ok(())
    }

    fn list(&mut self, depth: usize) -> Read<YamlValue> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(YamlValue::List(items)),
                (event, span) => items.push(self.node(event, span, depth)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Read<YamlValue> {
        let mut merged = Vec::new();
        let mut entries = Vec::new();
        loop {
            let (event, span) = self.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                break;
            }
            let merges = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
            let key = self.key(event, span, depth)?;
            let (event, value_span) = self.next()?;
            let mut value = self.node(event, value_span, depth)?;
            let line = span.start.line();
            if value.value == YamlValue::Null {
                value.line = line;
            }
            if merges {
                merge(value, &mut merged).ok_or_else(|| self.problem(Cause::Merge, span.start))?;
            } else {
                entries.push(Entry { key, line, value });
            }
        }
        entries.splice(0..0, merged);
        Ok(YamlValue::Map(last_wins(entries)))
    }

    fn key(&mut self, event: Event<'a>, span: Span, depth: usize) -> Read<String> {
        if let Event::Scalar {
            value,
            anchor_id: 0,
            ..
        } = event
        {
            return Ok(value.into_owned());
        }
        let key = self.node(event, span, depth)?;
        match key.value {
            YamlValue::Text(text) => Ok(text),
            YamlValue::List(_) | YamlValue::Map(_) => Err(self.problem(Cause::Key, span.start)),
            _ => Ok(key.into_json().to_string()),
        }
    }
}

fn scalar_value(text: Cow<'_, str>, style: ScalarStyle, tag: Option<&Tag>) -> Option<YamlValue> {
    match (tag, style) {
        (None, ScalarStyle::Plain { .. }) => Some(scalar::resolve(text)),
        (None, _) => Some(YamlValue::Text(text.into_owned())),
        (Some(tag), _) => scalar::tagged(&tag.suffix_in_namespace("tag:yaml.org,2002:")?, &text),
    }
}

fn fits(tag: Option<&Tag>, name: &str) -> bool {
    tag.is_none_or(|tag| tag.is_yaml_core_schema_tag(name))
}

/// Adds what a `<<` key brings. Of a list of mappings the first wins, so it is added last.
fn merge(source: Yaml, merged: &mut Vec<Entry>) -> Option<()> {
    let sources = match source.value {
        YamlValue::List(items) => items,
        _ => vec![source],
    };
    for source in sources.into_iter().rev() {
        let YamlValue::Map(entries) = source.value else {
            return None;
        };
        merged.extend(entries);
    }
    Some(())
}

/// A repeated key keeps its first place and takes its last value, as in a Python dict.
fn last_wins(entries: Vec<Entry>) -> Vec<Entry> {
    const FEW: usize = 12;
    let repeats = |index: usize| entries[..index].iter().any(|e| e.key == entries[index].key);
    if entries.len() <= FEW && !(0..entries.len()).any(repeats) {
        return entries;
    }
    let by_key: indexmap::IndexMap<String, Entry> = entries
        .into_iter()
        .map(|entry| (entry.key.clone(), entry))
        .collect();
    by_key.into_values().collect()
}

struct Size {
    bytes: usize,
    depth: usize,
}

fn measure(node: &Yaml) -> Size {
    let mut size = Size {
        bytes: size_of::<Entry>() + node.as_str().map_or(0, str::len),
        depth: 0,
    };
    let items = node.items().iter().map(|item| ("", item));
    let entries = node.entries().iter();
    for (key, child) in items.chain(entries.map(|entry| (entry.key.as_str(), &entry.value))) {
        let child = measure(child);
        size.bytes += key.len() + child.bytes;
        size.depth = size.depth.max(child.depth + 1);
    }
    size
}
