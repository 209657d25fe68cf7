//! Turns a complaint of the parser into a diagnostic with a hint.

use super::tags::{Braces, Tag, Tags};
use crate::diagnostic::{Code, Diagnostic};
use crate::template::fault::Fault;

const BLOCKS: [&str; 13] = [
    "if",
    "for",
    "set",
    "call",
    "filter",
    "with",
    "macro",
    "test",
    "data_test",
    "materialization",
    "docs",
    "block",
    "autoescape",
];

/// The diagnostic and the offset to point at. The parser stopped at `offset`.
pub(super) fn explain(text: &str, complaint: &Fault, offset: usize) -> (Diagnostic, usize) {
    let message = complaint.detail().unwrap_or("this is not valid Jinja");
    if message.contains("recursion limit") {
        let diagnostic = Diagnostic::new(Code::LimitExceeded, "the template is nested too deeply");
        let hint = "move the inner part into a macro or a variable";
        return (diagnostic.with_hint(hint), offset);
    }
    let unknown = message.strip_prefix("unknown statement ");
    if (unknown.is_some() || message.contains("end of input"))
        && let Some(found) = unpaired(text, offset, unknown.is_none())
    {
        return found;
    }
    let diagnostic = match unknown {
        Some(name) => unknown_tag(name),
        None => Diagnostic::new(Code::TemplateSyntax, message).with_hint(hint(text, offset)),
    };
    (diagnostic, offset)
}

fn unknown_tag(name: &str) -> Diagnostic {
    let diagnostic = Diagnostic::new(Code::TemplateSyntax, format!("unexpected tag '{name}'"));
    if matches!(name, "else" | "elif") {
        return diagnostic
            .with_hint("it belongs directly inside an {% if %}, before any {% else %}");
    }
    let ends = BLOCKS.map(|block| format!("end{block}"));
    let others = ["elif", "else", "do", "raw", "break", "continue"];
    let known = BLOCKS.into_iter().chain(others);
    let known = known.chain(ends.iter().map(String::as_str));
    let otherwise = "to call a macro or a function, write {{ name(...) }} or {% do name(...) %}";
    diagnostic.with_near_match(name, known.filter(|it| *it != name), otherwise)
}

/// The block that the end tag at `offset` leaves open, or the one still open at the end.
fn unpaired(text: &str, offset: usize, at_end: bool) -> Option<(Diagnostic, usize)> {
    let mut open: Vec<Tag> = Vec::new();
    let tags = Tags::new(text, Braces::Balanced).map_while(Result::ok);
    for tag in tags.take_while(|tag| at_end || tag.span.start <= offset) {
        if opens_block(text, &tag) {
            open.push(tag);
        } else if tag
            .name
            .strip_prefix("end")
            .is_some_and(|it| BLOCKS.contains(&it))
        {
            match open.pop() {
                Some(block) if tag.closes(&block) => {}
                Some(block) => return Some((block.never_closed(), block.span.start)),
                None => return Some((tag.never_opened(), tag.span.start)),
            }
        }
    }
    let block = open.last().filter(|_| at_end)?;
    Some((block.never_closed(), block.span.start))
}

fn opens_block(text: &str, tag: &Tag) -> bool {
    let targets = text[tag.inner.clone()].split('|').next();
    let assigns = tag.name == "set" && targets.is_some_and(|it| it.contains('='));
    BLOCKS.contains(&tag.name) && !assigns
}

fn hint(text: &str, offset: usize) -> &'static str {
    let mut tags = Tags::new(text, Braces::Balanced).map_while(Result::ok);
    let tag = tags.find(|tag| tag.span.end > offset);
    let inner = tag.map_or("", |tag| &text[tag.inner]);
    let mut words = Vec::new();
    super::words(inner, 0..inner.len(), &mut words);
    let has = |pair: &str| words.iter().any(|it| inner[it.start..].starts_with(pair));
    let opened = words.iter().filter(|word| word.opens()).count();
    let closed = words.iter().filter(|word| word.closes()).count();
    if has("{{") || has("{%") {
        "tags do not nest: close this one first, or use the value without braces"
    } else if opened != closed {
        "the brackets in this tag do not pair up"
    } else if has("&&") || has("||") {
        "Jinja writes `and` and `or`, and joins text with `~`"
    } else if has("--") || has("#") || has("/*") {
        "a comment cannot stand inside a tag; put it outside, as {# ... #}"
    } else if words.is_empty() {
        "the tag is empty; to print braces, put them between {% raw %} and {% endraw %}"
    } else {
        "look for a missing comma, quote, operator or value at this place"
    }
}
