//! Points a template's error at a line that the user can edit.

use super::node::Context;
use crate::diagnostic::Diagnostic;
use crate::manifest::{BUILT_IN_PATH, Origin};

/// The path of a template that is part of a config or an argument, and so has no lines of its own.
pub(super) const FRAGMENT: &str = "<fragment>";

pub(super) fn place(context: &Context, mut diagnostic: Diagnostic) -> Diagnostic {
    let node = &context.node;
    for frame in diagnostic
        .macro_stack
        .iter_mut()
        .filter(|frame| frame.path == FRAGMENT)
    {
        (frame.path, frame.line) = (node.origin.path.to_string(), Some(node.origin.line));
    }
    diagnostic.node.get_or_insert_with(|| node.id.to_string());
    match diagnostic.path.as_deref() {
        Some(path) if path.starts_with(BUILT_IN_PATH) => at_own_call(context, diagnostic),
        Some(path) if path != FRAGMENT => diagnostic,
        _ => {
            if let Some(fragment) = diagnostic.excerpt.take() {
                diagnostic.message = format!("{}\nin: {}", diagnostic.message, fragment.trim());
            }
            node.place(Diagnostic {
                column: None,
                ..diagnostic
            })
        }
    }
}

/// Moves an error out of the built-in macros, to where the project called them.
fn at_own_call(context: &Context, mut diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.column = None;
    while !diagnostic.macro_stack.is_empty() {
        let frame = diagnostic.macro_stack.remove(0);
        if let Some((origin, line)) = own_file(context, &frame.path).zip(frame.line) {
            return origin.place(diagnostic, line);
        }
    }
    context.node.place(diagnostic)
}

fn own_file<'a>(context: &'a Context, path: &str) -> Option<&'a Origin> {
    let macros = context
        .environment
        .macros
        .all()
        .filter(|found| !found.is_built_in());
    let mut origins = [&context.node.origin]
        .into_iter()
        .chain(macros.map(|found| &found.origin));
    origins.find(|origin| *origin.path == *path)
}
