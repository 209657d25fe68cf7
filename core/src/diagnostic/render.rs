//! Diagnostics as text for people.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::Diagnostic;

impl Diagnostic {
    /// The diagnostic as an error, with ANSI colours if `styled`.
    pub fn render(&self, styled: bool) -> String {
        self.render_at(Level::ERROR, styled)
    }

    /// The diagnostic as a warning, with ANSI colours if `styled`.
    pub fn render_warning(&self, styled: bool) -> String {
        self.render_at(Level::WARNING, styled)
    }

    fn render_at(&self, level: Level<'_>, styled: bool) -> String {
        let code = serde_json::to_value(self.code).unwrap_or_default();
        let title = level
            .primary_title(&self.message)
            .id(code.as_str().unwrap_or_default());
        let mut group = self.place(Group::with_title(title));
        for frame in &self.macro_stack {
            let line = frame
                .line
                .map(|line| format!(":{line}"))
                .unwrap_or_default();
            let note = format!("in macro {}, called from {}{line}", frame.name, frame.path);
            group = group.element(Level::NOTE.message(note));
        }
        if let Some(node) = &self.node {
            group = group.element(Level::NOTE.message(format!("in {node}")));
        }
        if let Some(hint) = &self.hint {
            group = group.element(Level::HELP.with_name("hint").message(hint));
        }
        let renderer = if styled {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        renderer.render(&[group])
    }

    fn place<'a>(&'a self, group: Group<'a>) -> Group<'a> {
        match (&self.excerpt, self.line, &self.path) {
            (Some(excerpt), Some(line), path) => {
                let indent = excerpt.len() - excerpt.trim_start().len();
                let end = excerpt.trim_end().len().max(indent);
                let start = self
                    .column
                    .and_then(|column| excerpt.char_indices().nth(column.saturating_sub(1)))
                    .map_or(indent, |(offset, _)| offset.min(end));
                let snippet = Snippet::source(excerpt)
                    .line_start(line)
                    .path(path.as_deref());
                group.element(snippet.annotation(AnnotationKind::Primary.span(start..end)))
            }
            (_, Some(line), Some(path)) => group.element(Origin::path(path).line(line)),
            (_, None, Some(path)) => group.element(Origin::path(path)),
            _ => group,
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

pub(super) fn all(diagnostics: &[Diagnostic]) -> String {
    let rendered: Vec<String> = diagnostics.iter().map(Diagnostic::to_string).collect();
    rendered.join("\n\n")
}
