//! From a line of compiled SQL back to the line of the file that it comes from.

use crate::manifest::{Kind, Node};

/// A line that the file has as it is, is found there. Any other is put at the template line that is
/// most like it, after the last line that was found.
pub(super) fn in_file(node: &Node, sql: &str, compiled_line: u32) -> usize {
    if matches!(node.kind, Kind::GenericTest(_)) {
        return node.origin.line;
    }
    let compiled = Vec::from_iter(sql.lines().map(str::trim));
    let written = Vec::from_iter(node.code.lines().map(str::trim));
    let line = (compiled_line as usize).saturating_sub(1);
    let Some(text) = compiled.get(line) else {
        return node.origin.line;
    };
    let nearest = || {
        let anchor = (0..line).rev().find_map(|it| twin(&compiled, &written, it));
        let words = Vec::from_iter(words_of(text));
        let shared = |&at: &usize| {
            words_of(written[at])
                .filter(|it| words.contains(it))
                .count()
        };
        let later = anchor.map_or(0, |it| it + 1)..written.len();
        let templates = later.filter(|&at| written[at].contains('{') || written[at] == *text);
        templates.rev().max_by_key(shared).or(anchor)
    };
    let found = twin(&compiled, &written, line).or_else(nearest);
    node.origin.line + found.unwrap_or(0)
}

/// The same line in the file, if both have that text equally often.
fn twin(compiled: &[&str], written: &[&str], line: usize) -> Option<usize> {
    let text = Some(compiled[line]).filter(|it| !it.is_empty())?;
    let places = |lines: &[&str]| Vec::from_iter((0..lines.len()).filter(|&at| lines[at] == text));
    let (ours, theirs) = (places(compiled), places(written));
    match theirs[..] {
        [only] => Some(only),
        _ if ours.len() == theirs.len() => Some(theirs[ours.binary_search(&line).ok()?]),
        _ => None,
    }
}

fn words_of(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|it: char| !it.is_alphanumeric() && it != '_');
    words.filter(|it| !it.is_empty())
}
