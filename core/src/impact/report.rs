//! An impact in words, for a terminal or for a pull request.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::{BrokenRead, ChangeKind, ImpactResult, ImpactedNode};
use crate::manifest::ResourceType;

/// The most bytes of one list in Markdown. GitHub takes 65,536 characters in a comment.
const LIST_BYTES: usize = 12_000;
/// The most columns that a line names.
const NAMED: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Text,
    Markdown,
}

impl Display for ImpactResult {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report(Style::Text))
    }
}

impl ImpactResult {
    pub(crate) fn with_markdown(self) -> Self {
        Self {
            markdown: self.report(Style::Markdown),
            ..self
        }
    }

    fn report(&self, style: Style) -> String {
        let nodes = |all: &[ImpactedNode]| all.iter().map(|it| style.node(it)).collect();
        let broken = self.broken.iter().map(|it| style.broken(it));
        let diffs = (self.diffs.iter())
            .map(|it| format!("{}: {}", style.quote(&it.name), style.quote(&it.summary)));
        let lists = [
            ("Reads of what is gone", broken.collect()),
            ("Changed", nodes(&self.changed)),
            ("Affected", nodes(&self.affected)),
            ("Data against production", diffs.collect()),
        ];
        let lists = lists
            .into_iter()
            .filter_map(|(title, it)| style.list(title, it));
        let summary = self.summary();
        match style {
            Style::Text => lists.chain([summary]).join("\n\n"),
            Style::Markdown => ["### Impact".to_owned(), summary]
                .into_iter()
                .chain(lists)
                .join("\n\n"),
        }
    }

    fn summary(&self) -> String {
        if self.changed.is_empty() {
            return "No model, seed, snapshot or source has changed.".to_owned();
        }
        let kinds = [
            ChangeKind::Breaking,
            ChangeKind::Additive,
            ChangeKind::Cosmetic,
        ];
        let mut counts = kinds.into_iter().filter_map(|kind| {
            let count = self
                .changed
                .iter()
                .filter(|it| it.change == Some(kind))
                .count();
            (count > 0).then(|| format!("{count} {}", word(kind)))
        });
        let (affected, broken) = (self.affected.len(), self.broken.len());
        format!(
            "Changed: {}. Affected: {affected}. Reads of what is gone: {broken}.",
            counts.join(", ")
        )
    }
}

fn word(kind: ChangeKind) -> &'static str {
    match kind {
        ChangeKind::Cosmetic => "cosmetic",
        ChangeKind::Additive => "additive",
        ChangeKind::Breaking => "breaking",
    }
}

impl Style {
    /// In a code span nothing is a link, a mention, a tag or a command.
    fn quote(self, text: &str) -> String {
        let text = text.replace(char::is_control, " ");
        if self == Self::Text {
            return text;
        }
        let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
        let (fence, gap) = ("`".repeat(longest + 1), " ".repeat(longest.min(1)));
        format!("{fence}{gap}{text}{gap}{fence}")
    }

    fn list(self, title: &str, items: Vec<String>) -> Option<String> {
        if items.is_empty() {
            return None;
        }
        if self == Self::Text {
            return Some(format!("{title}:\n  {}", items.join("\n  ")));
        }
        let mut text = format!("#### {title}\n");
        for (shown, item) in items.iter().enumerate() {
            if text.len() + item.len() > LIST_BYTES {
                text += &format!("\n- and {} more", items.len() - shown);
                break;
            }
            text += &format!("\n- {item}");
        }
        Some(text)
    }

    fn subject(self, kind: ResourceType, name: &str, owner: Option<&String>) -> String {
        let owner = owner.map(|it| format!(" ({})", self.quote(it)));
        format!(
            "{} {}{}",
            kind.name(),
            self.quote(name),
            owner.unwrap_or_default()
        )
    }

    fn broken(self, read: &BrokenRead) -> String {
        let gone = std::iter::once(&read.table).chain(&read.column).join(".");
        format!(
            "{}: {} reads {}{}",
            self.quote(&format!("{}:{}", read.path, read.line)),
            self.subject(read.resource_type, &read.name, read.owner.as_ref()),
            self.quote(&gone),
            read.problem
                .iter()
                .map(|it| format!(", and {it}"))
                .format("")
        )
    }

    fn node(self, node: &ImpactedNode) -> String {
        let subject = self.subject(node.resource_type, &node.name, node.owner.as_ref());
        let columns = [
            ("loses", &node.removed),
            ("changes", &node.changed),
            ("gains", &node.added),
        ];
        let columns = columns.into_iter().filter(|(_, names)| !names.is_empty());
        let mut effects =
            Vec::from_iter(columns.map(|(verb, it)| format!("{verb} {}", self.names(it))));
        effects.extend(
            node.reordered
                .then(|| "its columns are in another order".to_owned()),
        );
        effects.extend(match (&node.unknown, node.resource_type) {
            (Some(why), _) => Some(format!("anything may differ: {}", self.quote(why))),
            (None, ResourceType::Exposure) if node.rows => Some("anything may differ".to_owned()),
            (None, _) => node.rows.then(|| "its rows may differ".to_owned()),
        });
        let Some(kind) = node.change else {
            return format!("{subject}: {}", effects.join("; "));
        };
        let causes = node.causes.iter().map(|it| self.quote(it)).join(", ");
        let effects = effects.iter().map(|it| format!("; {it}")).join("");
        format!("{}: {subject}: {causes}{effects}", word(kind))
    }

    fn names(self, names: &[String]) -> String {
        let more = (names.len() > NAMED).then(|| format!("and {} more", names.len() - NAMED));
        let shown = names.iter().take(NAMED).map(|it| self.quote(it));
        shown.chain(more).join(", ")
    }
}
